"""The error that a user can mend."""

import re
from collections.abc import Sequence


class UserError(Exception):
    """Bad input. The message names the file or setting and the remedy, and is shown alone."""


def some(names: Sequence[object], most: int = 5) -> str:
    """List the first few names for a message, and count the rest."""
    listed = ", ".join(map(str, names[:most]))
    return listed if len(names) <= most else f"{listed} and {len(names) - most} more"


def without_logins(message: object) -> str:
    """Take the names and passwords out of a message's URLs."""
    return re.sub(r"(?<=://)[^/\s]*@", "", str(message))
