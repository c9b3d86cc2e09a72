"""A class for each pixel, from pictures and their masks."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from tapetum.core.errors import UserError
from tapetum.data.dataset import Dataset, Sample
from tapetum.data.folders import split_of
from tapetum.data.pictures import Stored
from tapetum.data.readers.entries import Entry, Reading, check_size
from tapetum.data.readers.legends import Census, census
from tapetum.data.readers.mask_classes import with_classes
from tapetum.data.readers.mask_files import mask_files


def read_masks(reading: Reading, ignore: int | None) -> Dataset:
    pairs, strays = mask_files(reading)
    if not any(pairs.values()):
        raise UserError(
            f"{reading.path} has no pictures with masks. Lay it out as images/NAME.jpg and "
            "masks/NAME.png. If its labels are objects, give it as --instances."
        )
    reading.left_out["pictures with no mask"] += [reading.name(p) for p in pairs if not pairs[p]]
    reading.left_out["masks with no picture"] += map(reading.name, strays)
    counted: dict[Path, Census] = {}

    def label(mask: Path, sample: Sample) -> Sample:
        found = census(Stored(mask))
        check_size(sample.name, sample.size, mask, found.size)
        counted[mask] = found
        return replace(sample, class_map=Stored(mask))

    entries = [
        Entry(
            picture,
            reading.name(picture),
            split_of(reading.name(picture.parent)),
            partial(label, mask),
        )
        for picture, mask in pairs.items()
        if mask
    ]
    dataset = reading.gather("masks", entries)
    return with_classes(reading, dataset, counted, ignore) if counted else dataset
