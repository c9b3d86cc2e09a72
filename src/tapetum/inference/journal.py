"""What earlier runs wrote to a folder: so that a run can go on, and replaces only what is ours."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tapetum.core.errors import UserError
from tapetum.core.files import clear_drafts, file_digest, replacing, value_digest

NAME = ".tapetum-journal.jsonl"
STREAMED = {".tif", ".mp4", ".jsonl", ".frames"}  # of which a kill can leave large drafts


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder, self.file = folder, folder / NAME
        self.sources: dict[tuple[str, str], list[str]] = {}  # by an output's name and digest
        self.finished: dict[str, dict[str, Any]] = {}  # by key
        self._outputs: dict[str, dict[str, str]] = defaultdict(dict)  # digests, by source and name
        for line in self.file.read_bytes().splitlines() if self.file.exists() else ():
            with suppress(ValueError, LookupError, TypeError):  # a kill can cut a line short
                if "key" in (entry := json.loads(line)):
                    self.finished[entry["key"]] = entry
                else:
                    self.sources[entry["output"], entry["digest"]] = entry["sources"]

    def recall(self, key: str) -> dict[str, Any] | None:
        """What `finish` was told, if that work's outputs still lie there unchanged."""
        entry = self.finished.get(key)
        if entry and all(_digest(self.folder / n) == each for n, each in entry["outputs"].items()):
            return entry["record"]
        return None

    def made_from(self, path: Path) -> set[str]:
        """The sources of what lies at `path`. Anything that is not ours is refused."""
        sources = self.sources.get((self._name(path), _digest(path))) if path.exists() else []
        if sources is None:
            raise UserError(
                f"{path} exists, and is not as Tapetum left it. Move it, or give another --out."
            )
        return set(sources)

    @contextmanager
    def writing(self, path: Path, *sources: Path) -> Iterator[Path]:
        """Yield a draft. It is noted as ours before it takes its place, in case of a kill."""
        names = list(map(str, sources))
        if others := self.made_from(path) - set(names):
            raise UserError(f"{path} is the result of {min(others)}. Give another --out.")
        if path.suffix in STREAMED:
            clear_drafts(path)
        with replacing(path) as draft:
            yield draft
            name, digest = self._name(path), _digest(draft)
            self._note({"output": name, "digest": digest, "sources": names})
            self._outputs[names[0]][name], self.sources[name, digest] = digest, names

    def finish(self, key: str, source: Path, record: dict[str, Any]) -> None:
        self._note({"key": key, "outputs": self._outputs.pop(str(source), {}), "record": record})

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
