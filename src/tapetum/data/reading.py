"""Read any dataset of a known kind."""

from pathlib import Path

from tapetum.core.errors import UserError, some
from tapetum.data.dataset import MOST_CLASSES, Dataset
from tapetum.data.folders import dataset_root, files_under
from tapetum.data.holding_out import hold_out
from tapetum.data.pack import is_pack, read_pack
from tapetum.data.readers.coco import read_coco
from tapetum.data.readers.masks import MASK_FOLDERS, read_masks
from tapetum.data.readers.photos import read_pairs, read_photos
from tapetum.data.settings import DatasetKind, ReadingSettings


def read_dataset(path: Path, kind: DatasetKind, ignore: int | None = None) -> Dataset:
    """Read a dataset as it lies. Every picture is decoded once, and none is changed."""
    if is_pack(path):
        dataset = read_pack(path)
        if kind not in {dataset.kind, "photos"}:
            raise UserError(f"{path} is a dataset of {dataset.kind}, but this needs {kind}.")
        return dataset
    match kind:
        case "instances":
            dataset = read_coco(path)
        case "masks":
            dataset = read_masks(path, ignore)
        case "photos":
            dataset = read_photos(path)
        case "pairs":
            dataset = read_pairs(path)
    if len(dataset.classes) > MOST_CLASSES:
        raise UserError(f"{path} has over {MOST_CLASSES} classes. Merge some, or check the labels.")
    trained = {sample.picture for sample in dataset.train}
    if leaked := [sample.name for sample in dataset.val if sample.picture in trained]:
        raise UserError(f"{path} lists {some(leaked)} for both training and validation. Pick one.")
    return dataset


def read_for_training(path: Path, settings: ReadingSettings) -> Dataset:
    """Read a dataset, and see that a labelled one has a validation split."""
    dataset = read_dataset(path, settings.kind, settings.ignore)
    return hold_out(dataset, settings.hold_out if dataset.classes else 0)


def kind_of_labels(path: Path) -> DatasetKind:
    """What a dataset's layout says it holds."""
    if is_pack(path):
        return read_pack(path).kind
    root = dataset_root(path)
    if (root / "low").is_dir() and (root / "high").is_dir():
        return "pairs"
    folders = {part.lower() for f in files_under(root) for part in f.relative_to(root).parent.parts}
    return "masks" if path.is_dir() and folders & MASK_FOLDERS else "instances"
