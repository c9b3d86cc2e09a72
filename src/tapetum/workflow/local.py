"""conf/local: where things lie, and credentials. Git ignores it, and no stage depends on it."""

from pathlib import Path
from typing import Any

import yaml

from tapetum.core.errors import UserError

SOURCES = Path("conf/local/sources.yml")
CREDENTIALS = Path("conf/local/credentials.yml")
MIRRORS = Path("conf/local/downloads.yml")


def read_local(file: Path) -> dict[str, Any]:
    """Every value stays text, and an error quotes no line, which could hold a password."""
    try:
        return dict(yaml.load(file.read_bytes(), yaml.BaseLoader) or {}) if file.exists() else {}
    except (yaml.YAMLError, TypeError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}," if mark else ""
        raise UserError(f"{file}{line} must hold lines of `name: value`. Correct it.") from None


def own_copies(name: str) -> list[Path]:
    """The paths that sources.yml gives for a dataset."""
    listed = read_local(SOURCES).get(name) or []
    paths = [Path(str(x)).expanduser() for x in (listed if isinstance(listed, list) else [listed])]
    for path in paths:
        if not path.exists():
            raise UserError(
                f"{path}, the source of `{name}`, does not exist. Correct it in {SOURCES}."
            )
    return paths
