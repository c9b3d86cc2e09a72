"""Tell from a dataset's files how its labels are stored, and hand it to that reader."""

from pathlib import Path
from typing import Any

from tapetum.core.errors import UserError
from tapetum.data.dataset import Dataset
from tapetum.data.folders import PICTURE_SUFFIXES
from tapetum.data.readers import coco, labelme, masks, numbered, photos, yolo
from tapetum.data.readers.entries import Reading, load_json
from tapetum.data.readers.mask_files import mask_files
from tapetum.data.readers.objects import boxes_alone
from tapetum.data.settings import DatasetKind

JSON_SUFFIXES = (".json", ".geojson")


def kind_of(reading: Reading) -> DatasetKind:
    """Where there are both masks and objects, the masks count, unless the layout is iSAID's."""
    if photos.has_pairs(reading.root):
        return "pairs"
    if reading.path.is_file() or reading.ending_in(numbered.ISAID):
        return "instances"
    if any(mask_files(reading.afresh())[0].values()):
        return "masks"
    has_labels = reading.ending_in(*JSON_SUFFIXES, ".xml", ".yaml") or yolo.label_files(reading)
    return "instances" if has_labels else "photos"


def read(reading: Reading, kind: DatasetKind, ignore: int | None) -> Dataset:
    match kind:
        case "instances":
            dataset = _read_objects(reading)
        case "masks":
            dataset = masks.read_masks(reading, ignore)
        case "photos":
            dataset = photos.read_photos(reading)
        case "pairs":
            dataset = photos.read_pairs(reading)
    return reading.finished(dataset)


def _read_objects(reading: Reading) -> Dataset:
    """A folder that holds the same labels in several formats is read in the first of them."""
    given = reading.path
    files = reading.ending_in(*JSON_SUFFIXES)
    if given.is_file():
        files = [given] if given.suffix.lower() in JSON_SUFFIXES else []
    pairs = {} if given.is_file() and files else yolo.label_files(reading)
    documents, unreadable = {}, []
    for file in files:
        try:
            documents[file] = load_json(file)
        except UserError as error:
            unreadable.append(error)

    def those(test: Any) -> dict[Path, Any]:
        return {file: document for file, document in documents.items() if test(document)}

    others = those(lambda each: labelme.is_labelme(each) or _is_geojson(each))
    found = those(coco.is_coco)
    if unreadable and (found or others or not pairs):  # so it may be one of the label files
        raise unreadable[0]
    if found and not ((others or pairs) and all(map(coco.is_predicted, found))):
        if others:
            reading.warn(
                "files are not read, since COCO labels come first", [*map(reading.name, others)]
            )
        return coco.read_coco(reading, found)
    if found := those(labelme.is_labelme):
        return labelme.read_labelme(reading, found)
    if reading.ending_in(numbered.ISAID, numbered.CITYSCAPES):
        return numbered.read_numbered(reading)
    if found := those(_is_geojson):
        from tapetum.data.readers.geojson import read_geojson  # GDAL is slow to import

        return read_geojson(reading, found)
    if pairs:
        return yolo.read_yolo(reading, pairs)
    raise _no_labels(reading)


def _is_geojson(document: Any) -> bool:
    return isinstance(document, dict) and document.get("type") == "FeatureCollection"


def _no_labels(reading: Reading) -> UserError:
    if any(mask_files(reading)[0].values()):
        return UserError(f"{reading.path} holds masks of classes, not objects. Give it as --masks.")
    for file in reading.ending_in(".xml")[:1]:
        with file.open("rb") as opened:
            if b"<bndbox>" in opened.read(2**16):
                return boxes_alone(reading.path)
    lacking = (
        "labels of objects" if reading.ending_in(*PICTURE_SUFFIXES) else "pictures with labels"
    )
    return UserError(
        f"{reading.path} has no {lacking}. Export them, with their pictures, as COCO JSON, YOLO "
        "segmentation, labelme JSON, or GeoJSON beside GeoTIFFs."
    )
