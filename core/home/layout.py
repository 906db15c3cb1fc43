"""The names of the state folder's files, and which of them `erase` deletes."""

SETTINGS = "tsdb.yaml"
LAST_SETTINGS = "settings.path"  # names the settings file that the state was last opened under
STATE_DATABASE = "state.sqlite"
EMBEDDED_TSDB = "tsdb.sqlite"
DAMAGED = ".damaged-"  # between a database's name and the time at which it was set aside
KEY = "key"
SWITCH = "switch.json"
TARIFFS = "tariffs.cache"
SPOOL = "spool"
SPOOL_FULL = "spool.full"
EXPORTED_NAMES = "names"
SCHEDULE_RECORDS = "schedules"
STATUS_LINE = "statusline"
DAEMON_ADDRESS = "daemon.json"
DAEMON_LOG = "daemon.log"
DAEMON_TOKEN = "daemon.token"
DAEMON_WOKEN = "daemon.woken"
METRICS_TOKEN = "metrics.token"

# Locks are taken in this order. They are never deleted, since a process may be waiting for one.
START_LOCK = "start.lock"  # held while a daemon is started, replaced or erased
STATE_LOCK = "state.lock"  # held by the one process that uses the databases
DAEMON_LOCK = "daemon.lock"  # held by a daemon from when its address is published
SWITCH_LOCK = "switch.lock"

# Glob patterns, file by file, because the user may keep other things in the state folder.
ERASED_WITH_DETAIL = (EXPORTED_NAMES, STATUS_LINE, f"*.sqlite{DAMAGED}*")
ERASED_WITH_ALL = (
    *ERASED_WITH_DETAIL,
    *(f"{STATE_DATABASE}*", f"{EMBEDDED_TSDB}*", KEY, SWITCH, SPOOL, SPOOL_FULL, SCHEDULE_RECORDS),
    *(DAEMON_ADDRESS, DAEMON_LOG, DAEMON_TOKEN, DAEMON_WOKEN, METRICS_TOKEN, LAST_SETTINGS),
    TARIFFS,
)
