"""Objects from pictures that number them, as iSAID's and Cityscapes' do."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.ndimage import find_objects

from tapetum.core.classes import Category
from tapetum.data.dataset import Dataset, Sample
from tapetum.data.folders import PICTURE_SUFFIXES, folded, split_of
from tapetum.data.mask import Mask
from tapetum.data.pictures import Stored
from tapetum.data.readers.entries import Entry, Reading, check_size
from tapetum.data.readers.legends import packed
from tapetum.data.readers.objects import Objects, Shape
from tapetum.data.vocabularies import IDS, ISAID_COLOURS

ISAID, ISAID_CLASSES = "_instance_id_rgb.png", "_instance_color_rgb.png"
CITYSCAPES = "_instanceids.png"
THINGS = {each.id: each.name for each in IDS if each.id >= 24}
ISAID_NAMES = {int(packed(np.array(colour))): name for name, colour in ISAID_COLOURS.items()}


def read_numbered(reading: Reading) -> Dataset:
    is_isaid = bool(reading.ending_in(ISAID))
    classes = enumerate(ISAID_COLOURS, 1) if is_isaid else THINGS.items()
    objects = Objects(reading, "instance labels", [Category(*each) for each in classes])
    files = {
        (split_of(reading.name(file.parent)), folded(file.name)): file
        for file in reading.ending_in(*PICTURE_SUFFIXES)
    }
    pictures = {(split, _scene(name)): f for (split, name), f in files.items() if _is_photo(name)}
    entries = []
    for (split, name), numbers in files.items():
        if name.endswith(ISAID if is_isaid else CITYSCAPES):
            picture = pictures.pop((split, _scene(name)), None)
            colours = files.get((split, name.replace(ISAID, ISAID_CLASSES)))
            if not (picture and colours):
                lacking = f"NAME{ISAID_CLASSES}" if picture else "picture"
                reading.faults.append(f"{numbers} lacks its {lacking}. Put it beside the others.")
                continue
            shapes = partial(_isaid, colours) if is_isaid else _cityscapes
            label = objects.labeller(numbers, partial(shapes, numbers))
            entries.append(Entry(picture, reading.name(picture), split, label))
    reading.left_out["pictures with no labels"] += map(reading.name, pictures.values())
    return objects.gather(entries)


def _scene(name: str) -> str:
    return re.sub(r"(_instance_id_rgb|_gt(fine|coarse)_instanceids|_leftimg8bit)?\.\w+$", "", name)


def _is_photo(name: str) -> bool:
    return not re.search("_instance_(id|color)_rgb|_gt(fine|coarse)_", name)


def _isaid(colours: Path, numbers: Path, sample: Sample) -> Iterator[Shape]:
    """An object's class is the commonest colour under it."""
    classes = _read(colours, sample, as_colours=True)
    for code, place, patch, mask in _regions(packed(_read(numbers, sample, as_colours=True))):
        under, counts = np.unique(packed(classes[place][patch]), return_counts=True)
        name = ISAID_NAMES.get(int(under[counts.argmax()]))
        if not name:
            raise ValueError(f"object {code} lies under no class's colour in {colours.name}")
        yield Shape(name, mask, code)


def _cityscapes(numbers: Path, sample: Sample) -> Iterator[Shape]:
    """An object is its class's id times 1000 plus its number. The bare id marks a group."""
    for code, _, _, mask in _regions(_read(numbers, sample, as_colours=False)):
        if name := THINGS.get(code if code < 1000 else code // 1000):
            yield Shape(name, mask, code, crowd=code < 1000)


def _read(file: Path, sample: Sample, *, as_colours: bool) -> np.ndarray:
    values = Stored(file).pixels() if as_colours else Stored(file).values()
    check_size(sample.name, sample.size, file, values.shape[:2])
    return values


def _regions(codes: np.ndarray) -> Iterator[tuple[int, tuple[slice, slice], np.ndarray, Mask]]:
    """Each code above 0, with its place, its patch there and its mask."""
    covered = codes > 0
    present, numbers = np.unique(codes[covered], return_inverse=True)
    numbered = np.zeros(codes.shape, np.int32)
    numbered[covered] = numbers + 1
    for code, place in zip(present.tolist(), find_objects(numbered), strict=True):
        patch = codes[place] == code
        yield (
            code,
            place,
            patch,
            Mask.from_patch(patch, place[1].start, place[0].start, codes.shape),
        )
