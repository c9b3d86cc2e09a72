"""Read what a user gives to a new workspace, and see that the parts suit each other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from tapetum.core.errors import UserError
from tapetum.data.dataset import Dataset, Sample, all_classes
from tapetum.data.leaks import refuse_shared, thumbnails_of
from tapetum.data.preparing import split
from tapetum.data.reading import read_dataset
from tapetum.data.settings import DatasetKind, ReadingSettings

KINDS: dict[str, DatasetKind] = {"instances": "instances", "masks": "masks", "night": "photos"}
DAYLIGHT = 80  # a mean 8-bit level


def named(given: Mapping[str, Sequence[Path | None]]) -> dict[str, Path]:
    """Name the paths of each option: `instances`, `instances_2` and so on."""
    return {
        f"{option}_{number}" if number > 1 else option: path
        for option, paths in given.items()
        for number, path in enumerate(filter(None, paths), 1)
    }


def read_sources(
    sources: Mapping[str, Path], ignore: int | None, bands: tuple[int, ...] | None = None
) -> dict[str, Dataset]:
    """Each of the `named` sources, with a validation split if it is to be trained on."""
    datasets = {}
    for name, path in sources.items():
        if name != "night_val":
            kind = KINDS[name.partition("_")[0]]
            datasets[name] = split(read_dataset(path, kind, ignore, bands), ReadingSettings(kind))
    labelled = [dataset for dataset in datasets.values() if dataset.classes]
    if "night" in datasets and labelled:
        level = _level(datasets["night"])
        if level >= max(DAYLIGHT, *map(_level, labelled)):
            raise UserError(
                f"--night {sources['night']} is no darker than the labelled pictures. "
                "Give photos taken in the dark."
            )

    learned = {name: thumbnails_of(dataset) for name, dataset in datasets.items()}
    scored = {name: each for name, each in learned.items() if each["val"]}
    if "night_val" in sources:
        path = sources["night_val"]
        datasets["night_val"] = _read_night_val(path, labelled, "night" in datasets, ignore, bands)
        scored["night_val"] = thumbnails_of(datasets["night_val"])
    refuse_shared(learned, scored)
    return datasets


def _read_night_val(
    path: Path,
    labelled: Sequence[Dataset],
    has_night: bool,
    ignore: int | None,
    bands: tuple[int, ...] | None,
) -> Dataset:
    dataset = read_dataset(path, None, ignore, bands)
    if dataset.kind == "photos":
        raise UserError(f"--night-val {path} has no labels. Give unlabelled photos as --night.")
    alike = [each for each in labelled if each.kind == dataset.kind]
    if not (has_night if dataset.kind == "pairs" else alike):
        needed = "night" if dataset.kind == "pairs" else dataset.kind
        raise UserError(
            f"--night-val {path} reads as {dataset.kind}, which only --{needed} can use."
        )
    if alike:
        replace(dataset, train=(), val=()).with_classes(all_classes(alike))  # fails if none match
    return dataset


def _level(dataset: Dataset) -> float:
    def level(sample: Sample) -> float:
        return float((sample.look.thumbnail if sample.look else sample.picture.pixels()).mean())

    return fmean(map(level, dataset.train[:: 1 + len(dataset.train) // 16]))
