"""Objects from YOLO's text files: a row of `class x1 y1 x2 y2 ...`, in shares of the picture."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from tapetum.core.classes import Category
from tapetum.core.errors import UserError
from tapetum.data.dataset import Dataset, Sample
from tapetum.data.folders import PICTURE_SUFFIXES, folded, read_lines, split_of
from tapetum.data.limits import label_bytes
from tapetum.data.readers.entries import Entry, Reading, blaming
from tapetum.data.readers.locating import Locator, parts_of
from tapetum.data.readers.objects import Objects, Shape, check_count, from_polygons
from tapetum.data.readers.pairing import key_of

KIND = "YOLO labels"
NAME_FILES = ("classes.txt", "obj.names")
Rows = list[tuple[int, str]]  # each line that is not blank, with its number


def label_files(reading: Reading) -> dict[Path, Path | None]:
    """Each picture's text file, if it has one. Empty if none has."""
    texts = {key_of(reading.name(file))[0]: file for file in reading.ending_in(".txt")}
    if not texts:
        return {}
    keyed = ((file, *key_of(reading.name(file))) for file in reading.ending_in(*PICTURE_SUFFIXES))
    pairs = {file: texts.get(key) for file, key, role in keyed if role != "label"}
    return pairs if any(pairs.values()) else {}


def read_yolo(reading: Reading, pairs: dict[Path, Path | None]) -> Dataset:
    file, settings = _settings(reading)
    if "kpt_shape" in settings:
        raise UserError(f"{file} is for poses, not outlines. Export for YOLO segmentation.")
    rows = {text: _rows(text) for text in pairs.values() if text}
    check_count(reading.path, sum(map(len, rows.values())))
    with blaming(file, "YOLO settings"):
        names = _names(reading, settings) or _numbers(reading, rows)
        splits = _stated_splits(reading, file, settings, list(pairs))
    objects = Objects(reading, KIND, [Category(*each) for each in sorted(names.items())])

    entries, unlabelled = [], []
    for picture, text in pairs.items():
        name = reading.name(picture)
        if splits and picture not in splits:
            reading.left_out[f"pictures that {file.name} does not list"].append(name)
            continue
        own: list[str | None] = [*splits.get(picture, ())]
        for split in own or [split_of(name.rpartition("/")[0])]:
            entries.append(Entry(picture, name, split))
            if text:
                entries[-1].label = objects.labeller(text, partial(_shapes, rows[text], names))
        unlabelled += [] if text else [name]
    reading.left_out["label files with no picture"] += [
        reading.name(text)
        for text in reading.ending_in(".txt")
        if text not in rows and key_of(reading.name(text))[1] == "label"
        if text.name.lower() not in NAME_FILES
    ]
    if unlabelled:
        reading.warn("pictures have no label file, and count as background", unlabelled)
    return objects.gather(entries)


def _settings(reading: Reading) -> tuple[Path, dict[str, Any]]:
    """Every value is read as text, so that a class may be called `no` or `007`."""
    found = {}
    for file in [reading.path] if reading.path.is_file() else reading.ending_in(".yaml", ".yml"):
        try:
            values = yaml.load(label_bytes(file), yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError) as error:
            cause = " ".join(str(error).split())
            raise UserError(f"{file} is not valid YAML: {cause}. Correct it.") from error
        if isinstance(values, dict) and {"names", "train"} & set(values):
            found[file] = values
    first, *others = found or [reading.path]
    if differing := [file for file in others if found[file] != found[first]]:
        raise UserError(f"{first} and {differing[0]} could both be meant. Give one as the path.")
    return first, found.get(first, {})


def _names(reading: Reading, settings: dict[str, Any]) -> dict[int, str]:
    names = settings.get("names")
    if not names:
        files = [each for each in reading.files if each.name.lower() in NAME_FILES]
        names = read_lines(files[0]) if files else []
        if differing := [file for file in files if read_lines(file) != names]:
            raise UserError(
                f"{files[0]} and {differing[0]} differ. Give each one's folder by itself."
            )
    if isinstance(names, str):
        raise ValueError("`names` must be a list")
    listed = names.items() if isinstance(names, dict) else enumerate(names)
    return {int(number): name.strip() for number, name in listed}


def _numbers(reading: Reading, rows: dict[Path, Rows]) -> dict[int, str]:
    reading.notes.append("No data.yaml or classes.txt names the classes, so their numbers do.")
    firsts = {row.split(None, 1)[0].removesuffix(".0") for each in rows.values() for _, row in each}
    return {int(first): str(int(first)) for first in firsts if first.isdecimal()}


def _stated_splits(
    reading: Reading, file: Path, settings: dict[str, Any], pictures: list[Path]
) -> dict[Path, list[str]]:
    """A split is folders or lists of pictures. Their paths often start somewhere that is gone."""
    splits: dict[Path, list[str]] = {}
    locate = Locator(pictures)
    for split in ("train", "val", "test"):
        stated = settings.get(split) or []
        for each in [stated] if isinstance(stated, str) else stated:
            way = f"{settings.get('path', '')}/{each}"
            place = _nearest(file.parent, way) or _nearest(reading.root, way)
            if place is None:
                if split == "train":
                    raise UserError(f"{file} trains on {each}, which is missing. Correct it.")
                if split == "val":
                    reading.warn(f"validation path of {file.name} does not exist", [each])
            elif place.is_dir():
                for picture in (p for p in pictures if p.parts[: len(place.parts)] == place.parts):
                    splits.setdefault(picture, []).append(split)
            else:
                for line in filter(None, read_lines(place)):
                    try:
                        splits.setdefault(locate(line, place), []).append(split)
                    except UserError as error:
                        reading.faults.append(str(error))
    return {picture: list(dict.fromkeys(each)) for picture, each in splits.items()}


def _nearest(folder: Path, stated: str) -> Path | None:
    """The longest tail of a stated path that exists in this folder, in any case of letters."""
    parts = parts_of(folded(stated))
    for start in range(len(parts) + 1):
        place: Path | None = folder
        for part in parts[start:]:
            inside = place.iterdir() if place and place.is_dir() else ()
            place = next((each for each in inside if folded(each.name) == part), None)
        if (
            place
            and (parts[start:] or not parts)
            and split_of("/".join(parts[start:])) == split_of("/".join(parts[-2:]))
        ):
            return place
    return None


def _rows(file: Path) -> Rows:
    return [(number, line) for number, line in enumerate(read_lines(file), 1) if line]


def _shapes(rows: Rows, names: dict[int, str], sample: Sample) -> Iterator[Shape]:
    for line, row in rows:
        number, *_ = numbers = np.array(row.split(), float)
        points, title = numbers[1:], f"line {line}"
        if number not in names:
            raise ValueError(f"{title} is of class {number:g}, which has no name")
        if len(points) % 2:
            raise ValueError(f"{title} has an odd count of coordinates")
        if not (abs(points - 0.5) <= 1.5).all():
            raise ValueError(f"{title} has coordinates far from 0 to 1, so perhaps in pixels")
        if len(points) == 4:
            yield Shape(names[int(number)], None, title, box=tuple(points))
        else:
            pixels = (points.reshape(-1, 2) * sample.size[::-1]).round(2)
            yield Shape(names[int(number)], from_polygons([pixels.ravel()], sample.size), title)
