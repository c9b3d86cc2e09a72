"""Datasets as they lie, which DVC neither owns nor watches. Stages depend on their manifests."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from tapetum.core.errors import UserError
from tapetum.core.files import file_digest, read_json, write_json
from tapetum.data.archives import is_archive
from tapetum.data.folders import (
    DATASET_SUFFIXES,
    LINK,
    PREDICTIONS,
    dataset_root,
    files_under,
    linked_pictures,
)
from tapetum.data.public.catalogue import Files, public_datasets
from tapetum.workflow.downloads import obtain
from tapetum.workflow.local import SOURCES, own_copies

DIGESTS = Path("data/.digests")


def source_of(name: str) -> Path:
    paths = own_copies(name)
    if len(paths) != 1:
        raise UserError(f"Say where `{name}` is: add the line `{name}: PATH` to {SOURCES}.")
    return paths[0]


def public_files(public: str) -> Files:
    return obtain(public_datasets()[public].source)


def manifest(name: str, public: str | None = None) -> dict[str, Any]:
    """Every file's relative name and content hash."""
    if public:
        return {"files": _digests(public_datasets()[public].source, public_files(public))}
    path = source_of(name)
    if is_archive(path):
        return {"files": _digests(name, {path.name: path})}
    root = dataset_root(path)
    files = {f.relative_to(root).as_posix(): f for f in files_under(root, DATASET_SUFFIXES)}
    for file in [path] if path.is_file() else [f for f in files.values() if f.name == PREDICTIONS]:
        if LINK.encode() in file.read_bytes():
            with suppress(ValueError, LookupError, TypeError):  # which `prepare` will explain
                files |= {
                    f"linked/{n}": f for n, f in linked_pictures(file, read_json(file)).items()
                }
    given = path.absolute().relative_to(root.absolute()).as_posix()
    return {"given": given, "files": _digests(name, files)}


def _digests(name: str, files: Files) -> dict[str, str]:
    """Hashes are remembered by size and time."""
    memo = DIGESTS / f"{name}.json"
    known = read_json(memo) if memo.exists() else {}
    remembered, digests = {}, {}
    for relative, file in files.items():
        stat = file.stat()
        key = f"{file.absolute()} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
        remembered[key] = digests[relative] = known.get(key) or file_digest(file)
    if remembered != known:
        write_json(memo, remembered, indent=None)
    return digests
