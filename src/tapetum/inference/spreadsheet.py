"""Rows of objects as CSV that a spreadsheet opens as it is."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

COLUMNS = (
    *("file", "class", "score", "x1", "y1", "x2", "y2", "area_px", "area_m2"),
    *("longitude", "latitude", "altitude", "time"),
)


def write_csv(file: Path, rows: Iterable[dict[str, Any]]) -> None:
    # Excel needs the byte-order mark, and a file's name may be in no encoding at all.
    with file.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as opened:
        writer = csv.DictWriter(opened, COLUMNS)
        writer.writeheader()
        writer.writerows({key: _as_text(value) for key, value in row.items()} for row in rows)


def _as_text(value: Any) -> Any:
    """A name that would be run as a formula gets the quote that marks text."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value
