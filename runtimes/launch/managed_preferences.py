"""Reading the policies that device management installs on macOS."""

import os
import plistlib
import pwd
from contextlib import suppress
from typing import Any
from xml.parsers.expat import ExpatError

FOLDER = "/Library/Managed Preferences"


def managed_preferences(domain: str) -> list[dict[str, Any]]:
    """Return the user's and the device's managed preferences, as far as they can be read."""
    found = []
    for folder in (os.path.join(FOLDER, pwd.getpwuid(os.getuid()).pw_name), FOLDER):
        path = os.path.join(folder, f"{domain}.plist")
        with suppress(OSError, ValueError, ExpatError), open(path, "rb") as file:
            if isinstance(preferences := plistlib.load(file), dict):
                found.append(preferences)
    return found
