"""The file in which a daemon publishes its port and process."""

import json
import os
from collections import namedtuple

from agentteam.core.home import layout
from agentteam.core.home.locks import is_locked
from agentteam.core.home.paths import write_private
from agentteam.core.processes import birth_of

HOST = "127.0.0.1"


class Address(namedtuple("Address", ["pid", "birth", "port", "stamp", "network"], defaults=[""])):
    """Where a daemon listens. `stamp` says what code it runs; see `installation`."""

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    def is_alive(self) -> bool:
        """Return whether the process can be seen. One in another pid namespace cannot."""
        return bool(birth_of(self.pid) == self.birth)


def this_network() -> str:
    """Return a name for the loopback network that this process is on."""
    namespace = "/proc/self/ns/net"
    return f"{os.uname().nodename} {os.readlink(namespace) if os.path.islink(namespace) else ''}"


def find(folder: str) -> Address | None:
    """Return the address of a live daemon, so that the token never goes to a reused port."""
    is_held = is_locked(folder, layout.DAEMON_LOCK)  # first, as it is taken after publishing
    address = read(folder)
    # Release 0.1.0's daemon takes no such lock.
    return address if address and (is_held or address.is_alive()) else None


def read(folder: str) -> Address | None:
    """Return the last address that was published, whether or not its daemon still runs."""
    try:
        with open(os.path.join(folder, layout.DAEMON_ADDRESS), "rb") as file:
            stored = json.load(file)
        return Address(**{name: stored[name] for name in Address._fields if name in stored})
    except (OSError, ValueError, TypeError):
        return None


def publish(folder: str, address: Address) -> None:
    content = json.dumps(address._asdict()).encode()
    write_private(os.path.join(folder, layout.DAEMON_ADDRESS), content, durable=False)
