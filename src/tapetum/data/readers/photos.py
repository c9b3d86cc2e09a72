"""Unlabelled photos, alone or each paired with the same view in good light."""

from dataclasses import replace
from pathlib import Path

from tapetum.core.errors import UserError
from tapetum.data.dataset import Dataset, Sample
from tapetum.data.folders import dataset_root, files_under
from tapetum.data.pictures import Stored
from tapetum.data.readers.inspection import measure


def read_photos(folder: Path) -> Dataset:
    dataset_root(folder)
    paths = files_under(folder)
    if not paths:
        raise UserError(f"{folder} holds no pictures. Give a folder of JPEG or PNG files.")
    folders = {path.parent for path in paths}
    for low in sorted(folders):
        if low.name == "low" and low.with_name("high") in folders:
            raise UserError(
                f"{folder} mixes dark photos and their bright twins. Give {low} for the dark "
                f"photos, or {low.parent} to score on the pairs."
            )
    samples = (
        Sample(path.relative_to(folder).as_posix(), Stored(path), size)
        for path, size in zip(paths, measure(paths), strict=True)
    )
    return Dataset("photos", (), tuple(samples))


def read_pairs(folder: Path) -> Dataset:
    """LOL's layout: low/NAME and high/NAME."""
    low, high = read_photos(folder / "low"), read_photos(folder / "high")
    references = {Path(sample.name).with_suffix(""): sample for sample in high.train}

    def pair(sample: Sample) -> Sample:
        reference = references.get(Path(sample.name).with_suffix(""))
        if reference is None or reference.size != sample.size:
            raise UserError(f"{folder / 'high'} needs a picture named and sized as {sample.name}.")
        return replace(sample, reference=reference.picture)

    return replace(low.map(pair), kind="pairs")
