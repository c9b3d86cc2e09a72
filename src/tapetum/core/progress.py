"""The one progress bar."""

import os
import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(items: Iterable[Any] | None, label: str, **options: Any) -> tqdm:
    """Show the time left on standard error: not for quick jobs, and only now and then in a log."""
    interval = 0.2 if sys.stderr.isatty() else 30
    options |= {"mininterval": interval, "maxinterval": interval}
    return tqdm(items, label, delay=2, disable=os.environ.get("RANK", "0") != "0", **options)
