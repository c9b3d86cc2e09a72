"""What catalogue.yml holds."""

import filecmp
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from tapetum.core.errors import UserError
from tapetum.core.settings import Settings
from tapetum.data.settings import DatasetKind

Files = dict[str, Path]
"""A dataset's files, each by its path from the folder or archive that holds it, name included."""


def claim(found: dict[Any, Path], role: Any, path: Path) -> None:
    """Note the file that plays a role. A folder may hold rival versions of a dataset."""
    rival = found.setdefault(role, path)
    if rival != path and not filecmp.cmp(rival, path, shallow=False):
        raise UserError(f"{rival} and {path} differ. List only the folders of the one to use.")


@dataclass(frozen=True)
class Download(Settings):
    url: str | None = None
    checksum: str | None = field(default=None, metadata={"pattern": "^(md5|sha256):[0-9a-f]+$"})
    doubtful: bool = False

    @property
    def needs_login(self) -> bool:
        """Cityscapes' own links do. A mirror of its files does not, and is sent no password."""
        return "/file-handling/?packageID=" in (self.url or "")


@dataclass(frozen=True)
class Source(Settings):
    page: str
    files: dict[str, Download]


@dataclass(frozen=True)
class Public(Settings):
    kind: DatasetKind
    source: str
    pictures: tuple[int, int] | None = None
    night: bool = False  # its pictures were taken in the dark
    derived: bool = False  # its split is ours, so its scores cannot be compared with published ones


@cache
def catalogue() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_name("catalogue.yml").read_bytes())


def public_datasets() -> dict[str, Public]:
    return {name: Public.from_dict(each) for name, each in catalogue()["datasets"].items()}
