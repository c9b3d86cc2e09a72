"""What earlier runs wrote to a folder: so that a run can go on, and replaces only what is ours."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tapetum.core.errors import UserError
from tapetum.core.files import file_digest, replacing, value_digest

NAME = ".tapetum-journal.jsonl"


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder, self.file = folder, folder / NAME
        self.ours: set[tuple[str, str]] = set()  # each output's name and digest
        self.finished: dict[str, dict[str, Any]] = {}  # by key
        self._outputs: dict[str, str] = {}  # of the work in hand
        for line in self.file.read_bytes().splitlines() if self.file.exists() else ():
            with suppress(ValueError, LookupError, TypeError):  # a kill can cut a line short
                entry = json.loads(line)
                self.ours |= set(entry["outputs"].items())
                self.finished[entry["key"]] = entry

    def recall(self, key: str) -> dict[str, Any] | None:
        """What `finish` was told, if that work's outputs still lie there unchanged."""
        entry = self.finished.get(key)
        if entry and all(_digest(self.folder / n) == each for n, each in entry["outputs"].items()):
            return entry["findings"]
        return None

    def check_free(self, path: Path) -> None:
        if path.exists() and (self._name(path), _digest(path)) not in self.ours:
            raise UserError(
                f"{path} exists, and is not as Tapetum left it. Move it, or give another --out."
            )

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """Yield a draft. It is noted as ours before it takes its place, in case of a kill."""
        self.check_free(path)
        with replacing(path) as draft:
            yield draft
            self._outputs[self._name(path)] = digest = _digest(draft)
            self._note({"outputs": {self._name(path): digest}})

    def finish(self, key: str, findings: dict[str, Any]) -> None:
        self._note({"key": key, "outputs": self._outputs, "findings": findings})
        self._outputs = {}

    def _note(self, entry: dict[str, Any]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with self.file.open("a", encoding="utf-8") as opened:
            opened.write(f"\n{json.dumps(entry)}")

    def _name(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()


def _digest(path: Path) -> str:
    if path.is_dir():
        return value_digest({file.name: _digest(file) for file in path.iterdir()})
    return file_digest(path)[:16] if path.exists() else ""
