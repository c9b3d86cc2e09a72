"""Writing files whole or not at all, and telling files apart by content."""

import atexit
import glob
import hashlib
import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

from filelock import FileLock, Timeout


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path at which to build a file or folder. It becomes `path` only on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".draft-{path.name[:40]}-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        yield draft
        if draft.is_dir() and path.is_dir():
            shutil.rmtree(path)
        draft.replace(path)


def clear_drafts(path: Path) -> None:
    """Delete what killed processes left of `path`. The caller must be its only writer."""
    for draft in path.parent.glob(f".draft-{glob.escape(path.name[:40])}-*"):
        shutil.rmtree(draft, ignore_errors=True)


def temporary_folder() -> Path:
    """One that lasts as long as the process."""
    folder = mkdtemp(prefix="tapetum-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def flush(file: Path) -> None:
    """See that a file outlasts a crash of the machine."""
    with file.open("rb+") as opened:
        os.fsync(opened)


@contextmanager
def waiting_for(lock_file: Path) -> Iterator[None]:
    """Hold a lock, which the system frees however the process ends."""
    lock_file.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(lock_file)
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        print(f"Waiting for the process that holds {lock_file}.", file=sys.stderr)
        held = lock.acquire()
    with held:
        yield


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any, indent: int | None = 2) -> None:
    write_text(path, json.dumps(value, indent=indent, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def value_digest(value: Any) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
