"""Small results, a file each."""

import csv
from pathlib import Path
from typing import Any

from kedro.io import AbstractDataset

from tapetum.core.files import read_json, replacing, write_json, write_text


class Located(AbstractDataset[Any, Any]):
    """Something at one path. Unless a subclass reads it, loading gives that path."""

    def __init__(self, filepath: str, metadata: dict[str, Any] | None = None) -> None:
        self.path, self.metadata = Path(filepath), metadata

    def load(self) -> Any:
        return self.path

    def _exists(self) -> bool:
        return self.path.exists()

    def _describe(self) -> dict[str, Any]:
        return {"filepath": self.path}


class JSONFile(Located):
    def load(self) -> Any:
        return read_json(self.path)

    def save(self, data: Any) -> None:
        write_json(self.path, data)


class TextFile(Located):
    def load(self) -> str:
        return self.path.read_text(encoding="utf-8")

    def save(self, data: str) -> None:
        write_text(self.path, data)


class TableFile(Located):
    """Rows of numbers, as CSV."""

    def load(self) -> list[dict[str, float]]:
        rows = csv.DictReader(self.path.read_text(encoding="utf-8").splitlines())
        return [{name: float(value) for name, value in row.items()} for row in rows]

    def save(self, data: list[dict[str, float]]) -> None:
        lines = [list(data[0]), *([f"{value:.7g}" for value in row.values()] for row in data)]
        write_text(self.path, "".join(",".join(line) + "\n" for line in lines))


class PictureFile(Located):
    def save(self, data: Any) -> None:
        with replacing(self.path) as draft:
            data.save(draft, quality=92)
