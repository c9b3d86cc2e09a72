"""Read and check a dataset, to be packed."""

from pathlib import Path
from typing import Any

from tapetum.data.dataset import Dataset
from tapetum.data.reading import read_for_training
from tapetum.data.settings import ReadingSettings
from tapetum.workflow.sources import source_of


def prepare(
    dataset: str, reading: dict[str, Any], generated: Path | None = None, manifest: object = None
) -> Dataset:
    """The manifest is not read: it makes this stage stale when the user's files change."""
    prepared = read_for_training(
        generated or source_of(dataset), ReadingSettings.from_dict(reading)
    )
    print(prepared.describe(dataset))
    return prepared
