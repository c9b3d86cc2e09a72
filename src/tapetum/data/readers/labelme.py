"""Objects from labelme, which writes a JSON file for each picture."""

import base64
from collections.abc import Iterator, Mapping
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from tapetum.core.errors import UserError
from tapetum.data.dataset import Dataset, Sample
from tapetum.data.folders import split_of
from tapetum.data.mask import Mask
from tapetum.data.readers.entries import Entry, Reading, blaming
from tapetum.data.readers.locating import Locator
from tapetum.data.readers.objects import (
    Objects,
    Shape,
    boxes_alone,
    by_name,
    check_count,
    from_polygons,
)
from tapetum.data.readers.pairing import key_of
from tapetum.data.scenes import Size

Document = dict[str, Any]
KIND = "labelme JSON"
NO_CLASSES = {"__ignore__", "_background_"}


def is_labelme(document: Any) -> bool:
    return isinstance(document, dict) and {"shapes", "imagePath"} <= set(document)


def read_labelme(reading: Reading, documents: Mapping[Path, Document]) -> Dataset:
    drawn = []
    for file, document in documents.items():
        with blaming(file, KIND):
            drawn += [(str(each["label"]), each.get("shape_type")) for each in document["shapes"]]
    check_count(reading.path, len(drawn))
    if {kind for _, kind in drawn} == {"rectangle"}:
        raise boxes_alone(reading.path)
    objects = Objects(reading, KIND, by_name({label for label, _ in drawn} - NO_CLASSES))
    pictures = reading.photos()
    locate, twins = Locator(pictures), {key_of(reading.name(each))[0]: each for each in pictures}
    beside = {each.with_suffix(""): each for each in pictures}

    entries = []
    for number, (file, document) in enumerate(documents.items()):
        name = reading.name(file)
        with blaming(file, KIND):
            try:  # files are often renamed in pairs, which leaves `imagePath` behind
                picture = (
                    beside.get(file.with_suffix(""))
                    or twins.get(key_of(name)[0])
                    or locate(document["imagePath"], file)
                )
                name = reading.name(picture)
            except UserError as error:
                if not document.get("imageData"):
                    reading.faults.append(str(error))
                    continue
                picture = reading.work / f"{number}-{file.stem}"
                picture.write_bytes(base64.b64decode(document["imageData"]))
            height, width = (float(document.get(key) or 0) for key in ("imageHeight", "imageWidth"))
        label = objects.labeller(file, partial(_shapes, reading, document["shapes"]))
        split = split_of(name.rpartition("/")[0])
        entries.append(Entry(picture, name, split, label, (height, width), file))
    if reading.path.is_dir():
        unlabelled = set(pictures) - {entry.picture for entry in entries}
        reading.left_out["pictures with no JSON file"] += map(reading.name, unlabelled)
    return objects.gather(entries)


def _shapes(reading: Reading, drawn: list[Document], sample: Sample) -> Iterator[Shape]:
    """Shapes of one label and group are one object, and later shapes paint over earlier ones."""
    masks = [_mask(each, sample.size) for each in drawn]
    bounds = np.array([mask.bounds if mask else (0, 0, 0, 0) for mask in masks]).reshape(-1, 4)
    parts: dict[tuple[str, Any], list[Mask]] = {}
    for number, (each, mask) in enumerate(zip(drawn, masks, strict=True)):
        later, (x1, y1, x2, y2) = bounds[number + 1 :], bounds[number]
        near = (later[:, :2] < (x2, y2)).all(1) & (later[:, 2:] > (x1, y1)).all(1)
        covers = [cover for n in np.flatnonzero(near) if (cover := masks[number + 1 + n])]
        group = f"shape {number + 1}" if each.get("group_id") is None else each["group_id"]
        parts.setdefault((str(each["label"]), group), []).extend(
            [mask.less(covers)] if mask else []
        )
    for (label, group), own in parts.items():
        if label in NO_CLASSES:
            reading.left_out[f"shapes labelled {label}"].append(sample.name)
        else:
            yield Shape(label, Mask.union(own) if own else None, f"{label} ({group})")


def _mask(shape: Document, size: Size) -> Mask | None:
    points = np.array(shape["points"], float).reshape(-1, 2)
    match shape.get("shape_type") or "polygon":
        case "polygon" | "oriented_rectangle":
            outline = points
        case "rectangle":
            (x1, y1), (x2, y2) = points.min(0), points.max(0)
            outline = np.array([(x1, y1), (x2, y1), (x2, y2), (x1, y2)])
        case "circle":
            turns = np.exp(2j * np.pi * np.arange(120) / 120) * np.hypot(*points[1] - points[0])
            outline = points[0] + np.column_stack([turns.real, turns.imag])
        case "mask":
            with Image.open(BytesIO(base64.b64decode(shape["mask"])), formats=["PNG"]) as image:
                left, top = points[0].astype(int).tolist()
                inside = image.crop((-left, -top, size[1] - left, size[0] - top)).convert("L")
            return Mask.from_patch(np.asarray(inside) > 0, 0, 0, size)
        case _:  # lines and points
            return None
    return from_polygons([outline.ravel()], size)
