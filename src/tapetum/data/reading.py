"""Read any dataset, from its folder, its label file or its archive."""

from dataclasses import replace
from pathlib import Path

from tapetum.core.errors import UserError
from tapetum.core.files import temporary_folder
from tapetum.core.memory import without_collection
from tapetum.data.archives import is_archive, unpack
from tapetum.data.dataset import Dataset
from tapetum.data.folders import DATASET_SUFFIXES, dataset_root, files_under
from tapetum.data.leaks import without_copies
from tapetum.data.limits import MOST_CLASSES
from tapetum.data.pack import is_pack, read_pack
from tapetum.data.readers import formats
from tapetum.data.readers.entries import Reading
from tapetum.data.settings import DatasetKind

MOST_FAULTS_SHOWN = 10


def read_dataset(
    path: Path,
    kind: DatasetKind | None = None,
    ignore: int | None = None,
    bands: tuple[int, ...] | None = None,
    work: Path | None = None,
) -> Dataset:
    """Read a dataset as it lies, and refuse one that has faults."""
    return sound(survey(path, kind, ignore, bands, work))


def sound(dataset: Dataset) -> Dataset:
    if faults := list(dataset.faults):
        if more := len(faults[MOST_FAULTS_SHOWN:]):
            faults[MOST_FAULTS_SHOWN:] = [f"`tapetum check` lists {more:,} more."]
        raise UserError("\n".join(faults))
    return dataset


@without_collection()
def survey(
    path: Path,
    kind: DatasetKind | None = None,
    ignore: int | None = None,
    bands: tuple[int, ...] | None = None,
    work: Path | None = None,
) -> Dataset:
    """Read all that can be read. Without a `kind`, the files say which it is.

    What must be unpacked goes into `work`, or else into a folder that lasts as long as the process.
    """
    if is_pack(path):
        dataset = read_pack(path)
        if kind not in {dataset.kind, "photos", None}:
            raise UserError(f"{path} is a dataset of {dataset.kind}, but this needs {kind}.")
        return dataset
    work, place = work or temporary_folder(), path
    if is_archive(path) and path.exists():
        unpack(path, place := work / "unpacked")

    def as_given(message: object) -> str:
        return str(message).replace(str(place), str(path))

    root = dataset_root(place)
    reading = Reading(place, root, files_under(root, DATASET_SUFFIXES), work, bands)
    try:
        dataset = formats.read(reading, kind or formats.kind_of(reading), ignore)
    except UserError as error:
        raise UserError(as_given(error)) from error
    if len(dataset.classes) > MOST_CLASSES:
        raise UserError(f"{path} has over {MOST_CLASSES} classes. Merge some, or check the labels.")
    if not (dataset.train or dataset.faults):
        raise UserError(f"{path} has no pictures to train on. Check its splits.")
    return without_copies(replace(dataset, faults=tuple(map(as_given, dataset.faults))))
