"""Cityscapes, whose files need an account."""

from http import HTTPStatus
from http.cookiejar import MozillaCookieJar
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urljoin, urlsplit

import requests

from tapetum.core.errors import UserError, without_logins
from tapetum.data.public.catalogue import Download
from tapetum.data.public.download import TIMEOUT, download


def download_after_login(file: Download, path: Path, page: str, account: tuple[str, str]) -> None:
    """The session's cookie lies in a private folder, and only while the file is on its way."""
    assert file.url
    login = urljoin(file.url, "/login")
    form = {"username": account[0], "password": account[1], "submit": "Login"}
    with TemporaryDirectory() as private, requests.Session() as session:
        try:
            session.get(login, allow_redirects=False, timeout=TIMEOUT)
            answer = session.post(login, form, allow_redirects=False, timeout=TIMEOUT)
            answer.raise_for_status()
            if answer.status_code != HTTPStatus.FOUND:
                raise UserError(f"The login was refused. Check your name and password at {page}.")
            digest = urljoin(file.url, f"/md5-sum/?{urlsplit(file.url).query}")
            answer = session.get(digest, allow_redirects=False, timeout=TIMEOUT)
            answer.raise_for_status()
        except requests.RequestException as error:
            raise UserError(
                f"Cannot log in for {path.name} ({without_logins(error)}). Try again, or get it "
                f"from {page} and save it as {path}."
            ) from None
        cookies = Path(private, "cookies.txt")
        jar = MozillaCookieJar(cookies)
        for cookie in session.cookies:
            jar.set_cookie(cookie)
        jar.save(ignore_discard=True)
        download(Download(file.url, f"md5:{answer.text.strip()[:32]}"), path, page, cookies)
