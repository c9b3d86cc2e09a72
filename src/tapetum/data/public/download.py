"""Fetch one file. gdown speaks to Google Drive and to plain hosts, and resumes from either."""

import sys
from pathlib import Path

import gdown
import requests

from tapetum.core.errors import UserError, without_logins
from tapetum.core.files import file_digest
from tapetum.core.progress import progress
from tapetum.data.public.catalogue import Download

RETRIES, TIMEOUT = 3, 60


def download(file: Download, path: Path, page: str, cookies: Path | None = None) -> None:
    """`path` appears only when the file is whole and checked."""
    unchecked = path.with_name(f"{path.name}.unchecked")
    remedy = f"Try again, or get it from {page} and save it as {path}."
    with progress(None, path.name, unit="B", unit_scale=True) as bar:

        def show(done: int, total: int | None) -> None:
            bar.total = total
            bar.update(done - bar.n)

        try:
            gdown.download(
                file.url,
                str(unchecked),
                quiet=True,
                resume=True,
                retries=RETRIES,
                timeout=TIMEOUT,
                progress=show,
                use_cookies=bool(cookies),
                cookies_file=str(cookies) if cookies else None,
            )
        except (gdown.exceptions.DownloadError, requests.RequestException) as error:
            cause = without_logins(" ".join(str(error).split()))
            raise UserError(f"Cannot download {path.name} ({cause}). {remedy}") from None
    if is_web_page(unchecked):
        unchecked.unlink()
        raise UserError(f"The host of {path.name} sent a web page, and not the file. {remedy}")
    if not file.doubtful and not fits(unchecked, file.checksum):
        kept = unchecked.replace(path.with_name(f"{path.name}.rejected"))
        raise UserError(
            f"{kept} does not have the checksum {file.checksum}. Try again or, if you trust the "
            f"file, rename it to {path.name}."
        )
    unchecked.replace(path)


def warn_if_altered(file: Download, path: Path) -> None:
    if not fits(path, file.checksum):
        print(f"Warning: {path} does not have the checksum {file.checksum}.", file=sys.stderr)


def fits(path: Path, checksum: str | None) -> bool:
    if not checksum:
        return True
    algorithm, expected = checksum.split(":")
    return file_digest(path, algorithm) == expected


def is_web_page(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(256).lstrip().startswith(b"<")
