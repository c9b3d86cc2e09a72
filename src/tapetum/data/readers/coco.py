"""Objects from COCO JSON: polygons, and both kinds of run-length encoding."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tapetum.core.classes import Category
from tapetum.core.errors import UserError
from tapetum.data.dataset import Dataset, Sample
from tapetum.data.folders import PREDICTIONS, linked_pictures, split_of
from tapetum.data.mask import Mask
from tapetum.data.readers.entries import Entry, Reading, blaming
from tapetum.data.readers.locating import Locator, parts_of
from tapetum.data.readers.objects import Objects, Shape, boxes_alone, check_count, from_polygons

Document = dict[str, Any]
KIND = "COCO JSON"


def is_coco(document: Any) -> bool:
    return isinstance(document, dict) and {"images", "annotations", "categories"} <= set(document)


def is_predicted(file: Path) -> bool:
    """`tapetum predict` may have written beside the labels."""
    return file.name == PREDICTIONS


def read_coco(reading: Reading, documents: Mapping[Path, Document]) -> Dataset:
    documents = {f: each for f, each in documents.items() if not is_predicted(f)} or documents
    files = sorted(documents, key=lambda file: split_of(reading.name(file)) != "train")
    listed, count, has_outlines = [], 0, False
    for file in files:
        with blaming(file, KIND):
            categories, annotations = documents[file]["categories"], documents[file]["annotations"]
            listed += [Category(_number(each["id"]), str(each["name"])) for each in categories]
            count += len(annotations)
            has_outlines = has_outlines or any(each.get("segmentation") for each in annotations)
    check_count(reading.path, count)
    if count and not has_outlines:
        raise boxes_alone(files[0])

    objects, locate = Objects(reading, KIND, listed), Locator(photos := reading.photos())
    entries: dict[tuple[str | None, Path], Entry] = {}
    for file in files:
        with blaming(file, KIND):
            for entry in _entries(file, documents[file], objects, locate):
                twin = entries.setdefault((entry.split, entry.picture), entry)
                if twin is not entry and twin.labels == file:
                    raise ValueError(f"two images are {entry.name}")
                if twin is not entry:
                    raise UserError(
                        f"{twin.labels} and {file} both label {entry.name}. Give one file as the "
                        "path, or keep one with `train` in its name and one with `val`."
                    )
    if reading.path.is_dir() and not all(map(is_predicted, files)):
        unlisted = set(photos) - {picture for _, picture in entries}
        reading.left_out["pictures that no COCO file lists"] += map(reading.name, unlisted)
    is_ambiguous = len({(split, entry.name) for (split, _), entry in entries.items()}) < len(
        entries
    )
    return objects.gather(
        [replace(e, name=reading.name(e.picture)) if is_ambiguous else e for e in entries.values()]
    )


def _entries(file: Path, document: Document, objects: Objects, locate: Locator) -> Iterator[Entry]:
    images, reading = document["images"], objects.reading
    annotations: dict[str, list[Document]] = {str(image["id"]): [] for image in images}
    if len(annotations) < len(images):
        raise ValueError("two images share an id")
    for annotation in document["annotations"]:
        if str(annotation["image_id"]) not in annotations:
            raise ValueError(f"no image has the id {annotation['image_id']!r}")
        annotations[str(annotation["image_id"])].append(annotation)
    names = {str(each["id"]): str(each["name"]) for each in document["categories"]}
    has_crowds, split = _has_true_crowds(document["annotations"]), split_of(reading.name(file))
    links = linked_pictures(file, document)
    for image in images:
        try:
            picture = links.get(image["file_name"]) or locate(image["file_name"], file)
        except UserError as error:
            reading.faults.append(str(error))
            continue
        shapes = partial(_shapes, annotations[str(image["id"])], names, has_crowds)
        size = float(image.get("height") or 0), float(image.get("width") or 0)
        name = "/".join(parts_of(image["file_name"]))
        yield Entry(
            picture,
            name,
            split or split_of(name.rpartition("/")[0]),
            objects.labeller(file, shapes),
            size,
            file,
        )


def _shapes(
    annotations: list[Document], names: dict[str, str], has_crowds: bool, sample: Sample
) -> Iterator[Shape]:
    for each in annotations:
        segmentation, mask = each.get("segmentation") or [], None
        if not isinstance(segmentation, dict):
            is_flat = segmentation and not isinstance(segmentation[0], list)
            mask = from_polygons([segmentation] if is_flat else segmentation, sample.size)
        elif tuple(segmentation["size"]) == sample.size:
            mask = Mask.from_rle(segmentation)
        else:
            stated = json.dumps(segmentation["size"])
            raise ValueError(f"a mask's size is {stated}, not {sample.size}")
        if str(each["category_id"]) not in names:
            raise KeyError(each["category_id"])
        x, y, width, height = map(float, each.get("bbox") or (0, 0, 0, 0))
        has_box = 0 < width < 1e9 and 0 < height < 1e9 and (mask or not segmentation)
        yield Shape(
            names[str(each["category_id"])],
            mask,
            each.get("id"),
            has_crowds and _is_crowd(each),
            (x, y, x + width, y + height) if has_box else None,
            float(each.get("area") or 0),
        )


def _has_true_crowds(annotations: list[Document]) -> bool:
    """CVAT, known by its `occluded` attribute, marks every brush mask as a crowd."""
    is_cvat = any("occluded" in (each.get("attributes") or ()) for each in annotations)
    return not is_cvat and not all(map(_is_crowd, annotations))


def _is_crowd(annotation: Document) -> bool:
    return annotation.get("iscrowd") in {1, "1"}


def _number(category_id: Any) -> int:
    """A category whose id is no number is given one."""
    return int(category_id) if str(category_id).isdecimal() else -1
