"""Read what a user gives to a new workspace, and see that the parts suit each other."""

from collections.abc import Mapping
from pathlib import Path
from statistics import fmean

from tapetum.core.errors import UserError, some
from tapetum.data.dataset import Dataset, Sample
from tapetum.data.pictures import Stored
from tapetum.data.reading import kind_of_labels, read_for_training
from tapetum.data.settings import DatasetKind, ReadingSettings

KINDS: dict[str, DatasetKind] = {"instances": "instances", "masks": "masks", "night": "photos"}
DAYLIGHT = 80  # a mean 8-bit level


def read_sources(sources: Mapping[str, Path], ignore: int | None) -> dict[str, Dataset]:
    """`sources` holds some of `instances`, `masks`, `night` and `night_val`."""
    datasets = {
        name: read_for_training(path, ReadingSettings(KINDS[name], ignore))
        for name, path in sources.items()
        if name in KINDS
    }
    labelled = [dataset for dataset in datasets.values() if dataset.classes]
    if "night" in datasets and labelled:
        level = _level(datasets["night"])
        if level >= max(DAYLIGHT, *map(_level, labelled)):
            raise UserError(
                f"--night {sources['night']} is no darker than the labelled pictures. "
                "Give photos taken in the dark."
            )

    scored = [sample for dataset in labelled for sample in dataset.val]
    trained = {_place(sample) for dataset in datasets.values() for sample in dataset.train}
    if path := sources.get("night_val"):
        kind = kind_of_labels(path)
        needed = "night" if kind == "pairs" else kind
        if needed not in datasets:
            raise UserError(f"--night-val {path} reads as {kind}, which only --{needed} can use.")
        datasets["night_val"] = read_for_training(path, ReadingSettings(kind, ignore, hold_out=0))
        if kind != "pairs":
            datasets["night_val"].with_classes(datasets[kind].classes)  # fails if none match
        scored += datasets["night_val"].scored
    leaked = [_place(sample)[0] for sample in scored if _place(sample) in trained]
    if leaked and datasets.keys() & {"night", "night_val"}:
        raise UserError(
            f"{some(leaked, 2)} would be both learned from and scored. "
            "Give --night and --night-val pictures of their own."
        )
    return datasets


def _place(sample: Sample) -> tuple[Path, int]:
    assert isinstance(sample.picture, Stored)
    return sample.picture.path.resolve(), sample.picture.offset


def _level(dataset: Dataset) -> float:
    spread = dataset.train[:: 1 + len(dataset.train) // 16]
    return fmean(sample.picture.pixels().mean() for sample in spread)
