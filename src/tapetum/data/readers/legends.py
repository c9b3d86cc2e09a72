"""What the values or colours in masks mean."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tapetum.core.errors import UserError
from tapetum.data.folders import read_lines
from tapetum.data.pictures import Stored
from tapetum.data.scenes import Size

FILES = ("labelmap.txt", "class_dict.csv", "label_colors.txt", "_classes.csv", "classes.txt")
MOST_COLOURS = 1000  # in one mask
_COLOUR = re.compile(
    r"(?<![\w.])(\d{1,3})[, \t]+(\d{1,3})[, \t]+(\d{1,3})(?![\w.]|,\s*\d+$)|#([\da-fA-F]{6})\b"
)
_NUMBERED = re.compile(r"(\d+)\s*[,:\s]\s*(.+)")


class Census(NamedTuple):
    size: Size
    counts: dict[int, int]  # of each value's pixels, or each packed colour's
    has_colours: bool


class Legend(NamedTuple):
    source: str  # what gave it, for messages
    names: dict[int, str]  # by value
    colours: dict[int, int]  # the value of each packed colour


def census(mask: Stored) -> Census:
    values = mask.values()
    if values.ndim == 2:
        counts = np.bincount(values.ravel())
        present = counts.nonzero()[0]
        return Census(
            values.shape, dict(zip(present.tolist(), counts[present].tolist(), strict=True)), False
        )
    codes = packed(values).ravel()
    starts = np.flatnonzero(np.diff(codes, prepend=-1))  # masks are long runs of one colour
    present, places = np.unique(codes[starts], return_inverse=True)
    if len(present) > MOST_COLOURS:
        raise UserError(f"{mask.path} holds {len(present):,} colours. Export it without smoothing.")
    counts = np.bincount(places, np.diff(starts, append=len(codes))).astype(int)
    return Census(values.shape[:2], dict(zip(present.tolist(), counts.tolist(), strict=True)), True)


def packed(colours: np.ndarray) -> np.ndarray:
    """(..., 3) RGB as (...) numbers 0xRRGGBB."""
    red, green, blue = (colours[..., n].astype(np.int32) for n in range(3))
    return red << 16 | green << 8 | blue


def find_legend(files: list[Path]) -> Legend | None:
    for name in FILES:
        if found := [file for file in files if file.name.lower() == name]:
            first, *others = map(_read, sorted(found, key=lambda file: len(file.parts)))
            if any(other[1:] != first[1:] for other in others):
                raise UserError(f"{found[0]} and other files of its name differ. Make them agree.")
            return first
    return None


def _read(file: Path) -> Legend:
    """A line is a name, perhaps after its value, and perhaps with its colour at either end."""
    lines = [line for line in read_lines(file) if not line.startswith("# ")]
    lines = lines[file.suffix.lower() == ".csv" and not re.search(r"\d", "".join(lines[:1])) :]
    found = [_COLOUR.search(line) for line in lines]
    lines = [
        line[: colour.start()].strip(" \t,:") or line[colour.end() :].strip(" \t,:")
        if colour
        else line
        for line, colour in zip(lines, found, strict=True)
    ]
    numbered = [(int(match[1]), match[2]) for line in lines if (match := _NUMBERED.fullmatch(line))]
    rows = numbered if len(numbered) == len(lines) else list(enumerate(lines))
    names, colours = {value: name.strip('"') for value, name in rows}, {}
    for (value, _), colour in zip(rows, found, strict=True):
        if colour:
            code = int(colour[4], 16) if colour[4] else packed(np.array(colour.groups()[:3], int))
            colours[int(code)] = value
    repeats = max(Counter(names.values()).values(), default=0) > 1 or len(names) < len(lines)
    if "" in names.values() or repeats or len(colours) not in {0, len(names)}:
        raise UserError(f"{file} has an empty or repeated line. Give one for each class.")
    return Legend(file.name, names, colours)
