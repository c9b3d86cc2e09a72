"""Take stock of a user's dataset."""

from typing import Any

from tapetum.core.files import read_json
from tapetum.pipelines.catalog import entry
from tapetum.workflow.sources import SOURCES, is_listed, manifest


def fetch(profile: str, dataset: str) -> dict[str, Any]:
    pulled = entry(f"{profile}.{dataset}.manifest").path
    if pulled.exists() and not is_listed(dataset):
        print(f"{SOURCES} does not list `{dataset}`, so its last known contents stand.")
        return read_json(pulled)
    return manifest(dataset)
