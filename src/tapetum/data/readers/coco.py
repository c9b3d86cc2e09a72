"""Objects from COCO JSON: polygons, and both kinds of run-length encoding."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from tapetum.core.classes import Category
from tapetum.core.errors import UserError, some
from tapetum.core.files import read_json
from tapetum.data.dataset import Dataset, Instance, Sample
from tapetum.data.folders import PREDICTIONS, dataset_root, files_under, split_of
from tapetum.data.mask import Mask
from tapetum.data.pictures import Stored
from tapetum.data.readers.inspection import measure
from tapetum.data.readers.splits import roles

Document = dict[str, Any]


def read_coco(path: Path) -> Dataset:
    root = dataset_root(path)
    files = files_under(path, {".json"}) if path.is_dir() else [path]
    relative = {file: file.absolute().relative_to(root.absolute()) for file in files}
    return read_coco_files(path, relative, files_under(root))


def read_coco_files(name: object, files: dict[Path, Path], picture_files: list[Path]) -> Dataset:
    """`files` gives each JSON file's path within the dataset, which may name its split."""
    documents = _documents(name, list(files))
    splits = {file: split_of(files[file]) for file in documents}
    role_of = roles(list(splits.values()))
    notes = [
        f"{file.name} is neither trained on nor scored."
        for file in documents
        if splits[file] not in role_of
    ]
    used = sorted((f for f in documents if splits[f] in role_of), key=lambda f: role_of[splits[f]])
    if len(used) > len(role_of):
        raise UserError(
            f"Several COCO files could hold the same split: {some(used)}. Give one file as the "
            "path, or keep one with `train` in its name and one with `val`."
        )
    pictures = defaultdict(list)
    for picture in picture_files:
        pictures[picture.name.lower()].append(picture)

    classes: list[Category] = []
    samples = {}
    for file in used:
        with _blaming(file):
            labels = _merge_categories(documents[file], classes)
            samples[role_of[splits[file]]] = _samples(
                file, documents[file], labels, pictures, notes
            )
    dataset = Dataset(
        "instances", tuple(classes), samples["train"], samples.get("val", ()), notes=tuple(notes)
    )
    if not any(sample.instances for sample in dataset.train):
        raise UserError(f"{used[0]} has no polygons or masks. Boxes alone are not enough.")
    return dataset


@contextmanager
def _blaming(file: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, LookupError, TypeError, ValueError, AttributeError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise UserError(f"{file} is not valid COCO JSON: {cause}. Export it again.") from error


def _documents(name: object, files: list[Path]) -> dict[Path, Document]:
    documents = {}
    for file in files:
        with _blaming(file):
            document = read_json(file)
        if isinstance(document, dict) and {"images", "annotations", "categories"} <= set(document):
            documents[file] = document
    if not documents:
        raise UserError(
            f"{name} has no COCO labels. Give a JSON file with `images`, `annotations` and "
            "`categories`, or a folder that holds one."
        )
    # `tapetum predict` may have written beside the labels.
    return {f: each for f, each in documents.items() if f.name != PREDICTIONS} or documents


def _merge_categories(document: Document, classes: list[Category]) -> dict[Any, int]:
    """Add a file's categories in use to `classes`, by name, and return the label of each id."""
    in_use = {annotation["category_id"] for annotation in document["annotations"]}
    labels = {}
    for category in document["categories"]:
        if category["id"] in in_use:
            names, ids = [c.name for c in classes], [c.id for c in classes]
            name, number = str(category["name"]).strip(), category["id"]
            if name not in names:
                is_free = isinstance(number, int) and number not in ids
                classes.append(Category(number if is_free else max(ids, default=0) + 1, name))
            labels[category["id"]] = [*names, name].index(name)
    return labels


def _samples(
    file: Path,
    document: Document,
    labels: dict[Any, int],
    pictures: dict[str, list[Path]],
    notes: list[str],
) -> tuple[Sample, ...]:
    images = document["images"]
    annotations: dict[Any, list[Document]] = {image["id"]: [] for image in images}
    if len(annotations) < len(images):
        raise ValueError("two images share an id")
    for annotation in document["annotations"]:
        if annotation["image_id"] not in annotations:
            raise ValueError(f"no image has the id {annotation['image_id']!r}")
        annotations[annotation["image_id"]].append(annotation)
    paths = [_locate(image["file_name"], file, pictures) for image in images]
    if len(set(paths)) < len(paths):
        raise ValueError("two images share a file")
    has_crowds = _has_true_crowds(document["annotations"])

    samples, shapeless = [], []
    for image, path, size in zip(images, paths, measure(paths), strict=True):
        stated = float(image.get("height") or size[0]), float(image.get("width") or size[1])
        if stated != size:
            raise UserError(
                f"{path} is {size[1]}×{size[0]} when upright, but {file} says "
                f"{stated[1]:g}×{stated[0]:g}. Export the labels again for this picture."
            )
        instances = []
        for annotation in annotations[image["id"]]:
            mask = _mask(annotation.get("segmentation") or [], size)
            if mask is None or not mask.area:
                shapeless.append(f"{annotation.get('id')} in {path.name}")
                continue
            crowd = has_crowds and bool(annotation.get("iscrowd"))
            box = _box(annotation.get("bbox")) or mask.bounds
            area = float(annotation.get("area") or 0)
            stated_area = area if 0 < area < np.inf and area != mask.area else None
            label = labels[annotation["category_id"]]
            instances.append(Instance(label, mask, box, crowd, area=stated_area))
        name = "/".join(part for part in _parts(image["file_name"]) if part != "..")
        samples.append(Sample(name, Stored(path), size, tuple(instances)))
    if shapeless:
        notes.append(
            f"{file.name}: left out {len(shapeless)} objects with no area: {some(shapeless)}."
        )
    return tuple(samples)


def _has_true_crowds(annotations: list[Document]) -> bool:
    """CVAT, known by its `occluded` attribute, marks every brush mask as a crowd."""
    is_cvat = any("occluded" in (each.get("attributes") or ()) for each in annotations)
    return not is_cvat and not all(each.get("iscrowd") for each in annotations)


def _parts(file_name: str) -> tuple[str, ...]:
    path = PureWindowsPath(file_name)  # which splits at both kinds of slash
    return path.parts[bool(path.anchor) :]


def _locate(file_name: str, file: Path, pictures: dict[str, list[Path]]) -> Path:
    """Of the pictures with this name, the one whose path agrees most with what the file says."""
    parts = _parts(file_name)
    split = split_of(Path(*file.parts[-2:]))

    def agreement(path: Path) -> tuple[int, bool, bool]:
        shared = sum(path.parts[-n:] == parts[-n:] for n in range(1, len(parts) + 1))
        beside = path.absolute().is_relative_to(file.absolute().parent)
        return shared, beside, split_of(Path(*path.parts[-3:-1])) == split

    stated = split_of(Path(*parts[-2:-1]))  # val/1.png is never train/1.png
    found = [
        path
        for path in pictures.get(parts[-1].lower(), [])
        if not stated or split_of(Path(path.parent.name)) in {stated, None}
    ]
    found.sort(key=agreement, reverse=True)
    if not found:
        raise UserError(f"{file} lists {file_name}, which is missing. Restore the picture.")
    if len(found) > 1 and agreement(found[0]) == agreement(found[1]):
        raise UserError(
            f"{file} lists {file_name}, which could be {found[0]} or {found[1]}. "
            "Add its folder to `file_name`, or move one away."
        )
    return found[0]


def _mask(segmentation: Any, size: tuple[int, int]) -> Mask | None:
    if isinstance(segmentation, dict):
        if tuple(segmentation["size"]) != size:
            raise ValueError(f"a mask's size is {json.dumps(segmentation['size'])}, not {size}")
        return Mask.from_rle(segmentation)
    parts = [np.asarray(part, float) for part in segmentation if len(part) >= 6]
    if not all((abs(part) <= 10 * max(size)).all() for part in parts):
        raise ValueError("a polygon lies far outside its picture")
    return Mask.from_polygons([part.tolist() for part in parts], size) if parts else None


def _box(bbox: list[float] | None) -> tuple[float, float, float, float] | None:
    x, y, width, height = map(float, bbox or (0, 0, 0, 0))
    return (x, y, x + width, y + height) if width > 0 and height > 0 else None
