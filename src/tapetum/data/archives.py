"""Unpack a zip or tar archive, nowhere but in its own folder."""

import shutil
import tarfile
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from tapetum.core.errors import UserError
from tapetum.core.files import clear_drafts, replacing
from tapetum.core.progress import progress
from tapetum.data.limits import MOST_SWELLING

ARCHIVE_SUFFIXES = frozenset({".gz", ".tar", ".tgz", ".zip"})
UTF8_FLAG = 0x800
STAMP = ".unpacked"


def is_archive(path: Path) -> bool:
    return path.suffix.lower() in ARCHIVE_SUFFIXES and not path.is_dir()


def is_unpacked(archive: Path, folder: Path) -> bool:
    """Whether `folder` holds this archive as it is now, or as it was before it was deleted."""
    stamp = folder / STAMP
    return stamp.exists() and (not archive.exists() or stamp.read_text() == _stamp(archive))


def unpack(archive: Path, folder: Path) -> None:
    label = f"unpacking {archive.name}"
    clear_drafts(folder)
    try:
        with replacing(folder) as draft:
            draft.mkdir()
            if archive.suffix.lower() == ".zip":
                with zipfile.ZipFile(archive) as zipped:  # which drops `..` and roots from names
                    members = zipped.infolist()
                    _check_room(archive, draft, sum(member.file_size for member in members))
                    for member in members:
                        member.filename = _as_meant(member)
                    zipped.extractall(draft, progress(members, label))
            else:
                with tarfile.open(archive) as tar:
                    total = 0
                    for entry in progress(iter(tar), label):
                        total += entry.size
                        _check_room(archive, draft, total, entry.size)
                        tar.extract(entry, draft, filter="data")
            (draft / STAMP).unlink(missing_ok=True)
            (draft / STAMP).write_text(_stamp(archive))
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise UserError(
            f"Cannot unpack {archive} ({cause}). Move it away, or get it anew."
        ) from error


def _as_meant(member: zipfile.ZipInfo) -> str:
    """Some Windows tools part folders by backslashes, and macOS does not flag its UTF-8 names."""
    name = member.filename.replace("\\", "/")
    with suppress(UnicodeError):
        return name if member.flag_bits & UTF8_FLAG else name.encode("cp437").decode()
    return name


def _check_room(archive: Path, folder: Path, total: int, to_come: int | None = None) -> None:
    if total > max(10**9, MOST_SWELLING * archive.stat().st_size) or (
        (total if to_come is None else to_come) > shutil.disk_usage(folder).free
    ):
        raise UserError(
            f"{archive} unpacks to at least {total / 10**9:,.1f} GB, which is more than the free "
            f"space or over {MOST_SWELLING:,} times its size. Unpack it, and give the folder."
        )


def _stamp(archive: Path) -> str:
    stat = archive.stat()
    return f"{stat.st_size} {stat.st_mtime_ns}"
