"""Unpack a zip or tar archive, nowhere but in its own folder."""

import tarfile
import zipfile
import zlib
from pathlib import Path

from tapetum.core.errors import UserError
from tapetum.core.files import clear_drafts, replacing
from tapetum.core.progress import progress

ARCHIVE_SUFFIXES = frozenset({".gz", ".tar", ".tgz", ".zip"})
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
                    zipped.extractall(draft, progress(zipped.infolist(), label))
            else:
                with tarfile.open(archive) as tar:
                    tar.extractall(draft, progress(iter(tar), label), filter="data")
            (draft / STAMP).unlink(missing_ok=True)
            (draft / STAMP).write_text(_stamp(archive))
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise UserError(
            f"Cannot unpack {archive} ({cause}). Move it away, or get it anew."
        ) from error


def _stamp(archive: Path) -> str:
    stat = archive.stat()
    return f"{stat.st_size} {stat.st_mtime_ns}"
