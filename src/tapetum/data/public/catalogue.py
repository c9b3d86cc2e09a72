"""What catalogue.yml holds."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from tapetum.core.settings import Settings
from tapetum.data.settings import DatasetKind

Files = dict[str, Path]
"""A dataset's files, each by its path from the folder or archive that holds it, name included."""


@dataclass(frozen=True)
class Download(Settings):
    url: str | None = None
    checksum: str | None = field(default=None, metadata={"pattern": "^(md5|sha256):[0-9a-f]+$"})
    doubtful: bool = False


@dataclass(frozen=True)
class Source(Settings):
    page: str
    files: dict[str, Download]
    login: bool = False


@dataclass(frozen=True)
class Public(Settings):
    kind: DatasetKind
    source: str
    pictures: tuple[int, int] | None = None
    derived: bool = False  # its split is ours, so its scores cannot be compared with published ones


@cache
def catalogue() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_name("catalogue.yml").read_bytes())


def public_datasets() -> dict[str, Public]:
    return {name: Public.from_dict(each) for name, each in catalogue()["datasets"].items()}
