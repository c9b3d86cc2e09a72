"""Read any public dataset from its files, in the layout that its makers gave it."""

import os
from dataclasses import replace
from pathlib import Path

from tapetum.core.errors import UserError
from tapetum.data.dataset import Dataset
from tapetum.data.public import isaid, streets
from tapetum.data.public.catalogue import Files, public_datasets
from tapetum.data.readers import formats
from tapetum.data.readers.entries import Reading
from tapetum.data.reading import read_dataset, sound


def read_public(name: str, files: Files, work: Path) -> Dataset:
    """`work` is a folder for tiles, which must last as long as the dataset is used."""
    counts = None
    match name:
        case "isaid":
            scenes = isaid.find_scenes(files)
            dataset = isaid.cut_scenes(scenes, work)
            counts = tuple(sum(s.split == split for s in scenes) for split in ("train", "val"))
        case "vhr10":
            dataset = _read_vhr10(files, work)
        case "lol":
            dataset = read_dataset(_folder(files, "our485") / "low", "photos")
        case "lol_eval15":
            dataset = read_dataset(_folder(files, "eval15"), "pairs")
            dataset = replace(dataset, train=(), val=dataset.train)
        case "bdd100k_night":
            dataset = _read_bdd100k_night(files)
        case _:
            dataset = streets.read_streets(files, streets.LAYOUTS[name])

    counts = counts or (len(dataset.train), len(dataset.val))
    published = public_datasets()[name].pictures
    found = f"Found {counts[0]:,} pictures for training and {counts[1]:,} for validation"
    if any(wanted and not count for wanted, count in zip(published or (1, 1), counts, strict=True)):
        raise UserError(f"{found} in {name}. Give all its files, laid out as they were published.")
    if published and counts != published:
        note = f"{found}, where {published[0]:,} and {published[1]:,} were published."
        dataset = replace(dataset, notes=(*dataset.notes, note))
    return dataset


def _read_vhr10(files: Files, work: Path) -> Dataset:
    """Its pictures are in order of class, so every fifth is held out, and not runs of them.

    The empty pictures reuse the labelled ones' names, and are left out.
    """
    own = [path for key, path in files.items() if "/negative image set/" not in key]
    root = Path(os.path.commonpath([path.parent for path in own]))
    dataset = sound(formats.read(Reading(root, root, own, work), "instances", None))
    if dataset.val:
        return dataset
    samples = sorted(dataset.train, key=lambda sample: sample.name)
    train = tuple(sample for number, sample in enumerate(samples) if number % 5 != 4)
    return replace(dataset, train=train, val=tuple(samples[4::5]))


def _read_bdd100k_night(files: Files) -> Dataset:
    layout, times = streets.LAYOUTS["bdd100k"], streets.times_of_day(files)
    dataset = streets.read_streets(files, layout, {s for s in times if times[s] == "night"})
    if not (dataset.train and dataset.val):
        raise UserError("A split of BDD100K has no picture tagged `night`. Give all its files.")
    untagged = len(streets.labelled_stems(files, layout) - times.keys())
    note = f"A derived split: the pictures tagged `night`. {untagged:,} have no tag."
    return replace(dataset, notes=(*dataset.notes, note))


def _folder(files: Files, name: str) -> Path:
    for key, path in files.items():
        if f"/{name}/low/" in f"/{key}":
            return path.parents[1]
    raise UserError(f"LOL lacks the folder {name}/low. Give the dataset as it was published.")
