"""Users' datasets, which DVC neither owns nor watches. Stages depend on their manifests."""

from pathlib import Path
from typing import Any

import yaml

from tapetum.core.errors import UserError
from tapetum.core.files import file_digest, read_json, write_json
from tapetum.data.folders import PICTURE_SUFFIXES, dataset_root, files_under

SOURCES = Path("conf/local/sources.yml")
DIGESTS = Path("data/.digests")
SUFFIXES = PICTURE_SUFFIXES | {".json", ".txt"}


def is_listed(name: str) -> bool:
    return name in _sources()


def source_of(name: str) -> Path:
    if not is_listed(name):
        raise UserError(f"Say where the dataset is: add the line `{name}: PATH` to {SOURCES}.")
    path = Path(str(_sources()[name])).expanduser()
    if not path.exists():
        raise UserError(f"{path}, the dataset `{name}`, does not exist. Correct it in {SOURCES}.")
    return path


def manifest(name: str) -> dict[str, Any]:
    """Every file's relative name and content hash. Hashes are remembered by size and time."""
    path, memo = source_of(name), DIGESTS / f"{name}.json"
    root = dataset_root(path)
    known = read_json(memo) if memo.exists() else {}
    digests, files = {}, {}
    for file in files_under(root, SUFFIXES):
        stat = file.stat()
        key = f"{file.absolute()} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
        digests[key] = files[file.relative_to(root).as_posix()] = known.get(key) or file_digest(
            file
        )
    write_json(memo, digests, indent=None)
    return {"given": path.absolute().relative_to(root.absolute()).as_posix(), "files": files}


def _sources() -> dict[str, Any]:
    try:
        return dict(yaml.safe_load(SOURCES.read_bytes()) or {}) if SOURCES.exists() else {}
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise UserError(f"Each line of {SOURCES} must be `name: path`. {error}") from error
