"""Looking up the name of this machine's time zone."""

import os

_SYSTEM_ZONE = "/etc/localtime"
_DATABASE = "/usr/share/zoneinfo"


def local_zone() -> str | None:
    """Return a name such as Europe/Berlin, or None if the zone has none, as with TZ=CET-1CEST.

    Every report's client calls this, so the two usual cases load no library.
    """
    chosen = os.environ.get("TZ")
    if chosen is None:
        if not os.path.exists(_SYSTEM_ZONE):
            return "UTC"
        chosen = os.readlink(_SYSTEM_ZONE) if os.path.islink(_SYSTEM_ZONE) else ""
    name = chosen.removeprefix(":").rpartition("zoneinfo/")[2]
    if name[:1].isupper() and os.path.isfile(os.path.join(_DATABASE, name)):
        return name
    return _ask_tzlocal()


def _ask_tzlocal() -> str | None:
    from datetime import datetime
    from zoneinfo import ZoneInfo

    import tzlocal

    try:
        name = tzlocal.get_localzone_name() or "UTC"
        offset = datetime.now(ZoneInfo(name)).utcoffset()
    except (LookupError, ValueError):
        return None
    # tzlocal silently ignores a TZ that holds a rule, and answers with the system's zone.
    agrees = offset == datetime.now().astimezone().utcoffset()
    return name if agrees or os.environ.get("TZ") in (None, name) else None
