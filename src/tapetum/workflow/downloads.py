"""Public datasets on this machine: the user's own copy, or downloads in data/raw.

DVC neither owns nor watches that folder, so it never deletes or uploads a download.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from tapetum.core.errors import UserError
from tapetum.core.files import value_digest, waiting_for
from tapetum.data.archives import ARCHIVE_SUFFIXES, is_archive, is_unpacked, unpack
from tapetum.data.folders import DATASET_SUFFIXES, files_under
from tapetum.data.public.catalogue import Files, Source, catalogue
from tapetum.workflow.local import CREDENTIALS, MIRRORS, SOURCES, own_copies, read_local
from tapetum.workflow.validation import SettingError, merge, validate

RAW = Path("data/raw")


def is_at_hand(source: str) -> bool:
    return bool(own_copies(source)) or not _absent(source)


def refuse_manual_steps(sources: Iterable[str]) -> None:
    """List everything at once that only the user can do."""
    steps = []
    for name in sorted({name for name in sources if not own_copies(name)}):
        source, absent = _source(name), _absent(name)
        if any(source.files[file].needs_login for file in absent) and not _account(name):
            variables = " and ".join(_variables(name).values())
            steps.append(f"{name}: get an account at {source.page}, and set {variables}.")
        steps += [
            f"{name}: get {file} from {source.page}, and save or link it as {RAW / name / file}"
            for file in absent
            if not source.files[file].url
        ]
    if steps:
        raise UserError(
            "\n  ".join(["Some datasets need you:", *steps])
            + f"\nFor one that you already have, add `NAME: PATH` to {SOURCES}."
        )


def obtain(source: str) -> Files:
    """Download and unpack what is absent."""
    with waiting_for(RAW / source / ".lock"):
        return files_in(own_copies(source) or _download(source), source, RAW / source)


def files_in(paths: Iterable[Path], source: str, home: Path) -> Files:
    """Folders are read where they lie. Archives are unpacked once, below `home`."""
    files: Files = {}
    for path in paths:
        if is_archive(path):
            place = "/".join(path.absolute().parts[1:][-3:])  # whose folders may name the split
            files |= _listing(place, _unpacked(path, home))
        elif path.is_file():
            files[path.name] = path
        elif files_under(path):
            files |= _listing(path.resolve().name, path)
        else:
            inside = files_under(path, ARCHIVE_SUFFIXES | DATASET_SUFFIXES)
            known = [
                file for file in inside if file.name in catalogue()["sources"][source]["files"]
            ]
            is_whole = len(known) >= len(catalogue()["sources"][source]["files"])
            files |= files_in(known if is_whole else inside, source, home)
    return files


def _download(name: str) -> list[Path]:
    refuse_manual_steps([name])
    source, absent, home = _source(name), _absent(name), RAW / name
    for file_name, file in source.files.items():
        path = home / file_name
        if is_unpacked(path, _folder(path, home)) or (path.exists() and not is_archive(path)):
            continue
        from tapetum.data.public.download import download, warn_if_altered
        from tapetum.data.public.login import download_after_login

        if file_name in absent and file.needs_login and (account := _account(name)):
            download_after_login(file, path, source.page, account)
        elif file_name in absent:
            download(file, path, source.page)
        if file.doubtful or file_name not in absent:
            warn_if_altered(file, path)
    return [home / file_name for file_name in source.files]


def _source(name: str) -> Source:
    changes = {"files": read_local(MIRRORS).get(name, {})}
    try:
        return validate(Source, merge(catalogue()["sources"][name], changes), name)
    except SettingError as error:
        raise UserError(f"{MIRRORS}: {error}") from None


def _absent(name: str) -> list[str]:
    paths = [RAW / name / file for file in _source(name).files]
    return [p.name for p in paths if not (p.exists() or is_unpacked(p, _folder(p, RAW / name)))]


def _variables(name: str) -> dict[str, str]:
    return {part: f"{name}_{part}".upper() for part in ("username", "password")}


def _account(name: str) -> tuple[str, str] | None:
    values = read_local(CREDENTIALS) | os.environ
    username, password = (values.get(variable) for variable in _variables(name).values())
    return (username, password) if username and password else None


def _folder(archive: Path, home: Path) -> Path:
    return home / "unpacked" / f"{archive.stem}-{value_digest(archive.as_posix())[:6]}"


def _unpacked(archive: Path, home: Path) -> Path:
    folder = _folder(archive, home)
    if not is_unpacked(archive, folder):
        unpack(archive, folder)
    return folder


def _listing(name: str, folder: Path) -> Files:
    return {
        f"{name}/{file.relative_to(folder).as_posix()}": file
        for file in files_under(folder, DATASET_SUFFIXES)
    }
