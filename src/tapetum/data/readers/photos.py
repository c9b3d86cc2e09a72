"""Unlabelled photos, alone or each paired with the same view in good light."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from tapetum.core.errors import UserError
from tapetum.data.dataset import Dataset, Sample
from tapetum.data.folders import PICTURE_SUFFIXES, folded
from tapetum.data.looks import look_at
from tapetum.data.pictures import Stored
from tapetum.data.readers.entries import Entry, Reading


def read_photos(reading: Reading) -> Dataset:
    paths = reading.ending_in(*PICTURE_SUFFIXES)
    if not paths or reading.path.is_file():
        raise UserError(f"{reading.path} holds no pictures. Give a folder of JPEG or PNG files.")
    folders = {path.parent for path in paths}
    for low in sorted(folders):
        if low.name == "low" and low.with_name("high") in folders:
            raise UserError(
                f"{reading.path} mixes dark photos and their bright twins. Give {low} for the dark "
                f"photos, or {low.parent} to score on the pairs."
            )
    return reading.gather("photos", [Entry(path, reading.name(path), None) for path in paths])


def has_pairs(root: Path) -> bool:
    return (root / "low").is_dir() and (root / "high").is_dir()


def read_pairs(reading: Reading) -> Dataset:
    """LOL's layout: low/NAME and high/NAME."""
    sides: dict[str, dict[str, Path]] = {"low": {}, "high": {}}
    for file in reading.ending_in(*PICTURE_SUFFIXES):
        side, _, name = reading.name(file).partition("/")
        sides.get(side, {})[name] = file
    if not sides["low"]:
        raise UserError(f"{reading.path} needs the folders low and high, of pairs of pictures.")
    references = {folded(name).rpartition(".")[0]: file for name, file in sides["high"].items()}

    def pair(file: Path | None, sample: Sample) -> Sample:
        if not file or look_at(reference := Stored(file, bands=reading.bands)).size != sample.size:
            raise UserError(
                f"{reading.root / 'high'} needs a picture named and sized as {sample.name}."
            )
        return replace(sample, reference=reference)

    entries = [
        Entry(file, name, "train", partial(pair, references.get(folded(name).rpartition(".")[0])))
        for name, file in sides["low"].items()
    ]
    return reading.gather("pairs", entries)
