"""Generate one of the demo's datasets."""

from typing import Any

from tapetum.data.dataset import Dataset
from tapetum.data.demo import datasets
from tapetum.data.settings import DatasetKind, GeneratorSettings


def generate(kind: DatasetKind, generator: dict[str, Any]) -> Dataset:
    return datasets.generate(kind, GeneratorSettings.from_dict(generator))
