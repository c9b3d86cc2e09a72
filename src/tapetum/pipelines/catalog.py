"""The catalog, which ships with the package so that every workspace has the current one."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from kedro.io import CatalogConfigResolver, DataCatalog


@dataclass(frozen=True)
class Entry:
    type: str
    filepath: str
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def path(self) -> Path:
        return Path(self.filepath)


def catalog_config() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_name("catalog.yml").read_bytes())


@cache
def entry(name: str) -> Entry:
    return Entry(**_resolver().resolve_pattern(name))


@cache
def _resolver() -> CatalogConfigResolver:
    return CatalogConfigResolver(
        catalog_config(), default_runtime_patterns=DataCatalog.default_runtime_patterns
    )
