"""The classes of a dataset's masks, from what they hold and from any legend."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from tapetum.core.classes import Category
from tapetum.core.errors import UserError, some
from tapetum.data.dataset import Dataset, Sample
from tapetum.data.pictures import Rendered
from tapetum.data.readers.entries import Reading
from tapetum.data.readers.legends import Census, Legend, find_legend, packed
from tapetum.data.vocabularies import IDS, ISAID_COLOURS, TRAIN_IDS

VOID = 255
VOID_NAMES = {"void", "ignore", "__ignore__"}
GREY = 0x010101
MOST_UNNAMED_COLOURS = 64


def with_classes(
    reading: Reading, dataset: Dataset, counted: dict[Path, Census], ignore: int | None
) -> Dataset:
    """`counted` says what each mask holds. Masks of colours come back as masks of values."""
    counted = dict(sorted(counted.items()))
    first = next(iter(counted)).stem.lower()
    legend = find_legend(reading.files) or (_isaid() if first.endswith("_color_rgb") else None)
    values = {value for each in counted.values() for value in each.counts}
    is_named = legend and values <= {*legend.names, VOID}
    if first.endswith(("_labelids", "_labeltrainids")) and not is_named:
        known = IDS if first.endswith("_labelids") else TRAIN_IDS
        reading.notes.append("The masks are read as Cityscapes' 19 classes. Other ids are void.")
        return replace(dataset, classes=tuple(each for each in known if each.id != ignore))
    are_greys = (
        legend and not is_named and {value * GREY for value in values} <= set(legend.colours)
    )
    if are_greys or any(each.has_colours for each in counted.values()):
        legend = _colour_legend(reading, counted, legend)
        dataset = dataset.map(partial(_decoloured, legend.colours))
        names = {v: name for v, name in legend.names.items() if name.lower() not in VOID_NAMES}
    else:
        names = _value_names(reading, counted, legend, ignore)
    classes = tuple(Category(*each) for each in sorted(names.items()) if each[0] != ignore)
    if len(classes) < 2:
        raise UserError(
            f"The masks in {reading.path} hold under two classes. Check them, and --ignore."
        )
    return replace(dataset, classes=classes)


def _value_names(
    reading: Reading, counted: dict[Path, Census], legend: Legend | None, ignore: int | None
) -> dict[int, str]:
    totals: Counter[int] = Counter()
    for each in counted.values():
        totals.update(each.counts)
    names = legend.names if legend else {}
    if set(totals) == {0, VOID} and ignore is None and len(names) <= 2:
        reading.notes.append(
            f"The masks hold only 0 and {VOID}: read as background and foreground."
        )
        return dict(
            zip((0, VOID), ["background", *(names.values() or ["foreground"])][-2:], strict=True)
        )
    if (
        len(totals) > 16
        and len(names) <= 2
        and totals[VOID]
        and totals[0] + totals[VOID] > 0.9 * totals.total()
    ):
        raise UserError(
            f"The masks in {reading.path} are black and white with {len(totals) - 2} greys, "
            "as smoothing leaves. Export them without it, or name every value in classes.txt."
        )
    whites = [file for file, each in counted.items() if VOID in each.counts]
    if (
        set(totals) == {0, 1, VOID}
        and ignore is None
        and all(1 not in counted[f].counts for f in whites)
    ):
        reading.faults.append(
            f"{whites[0]} holds 0 and {VOID}, where other masks hold 0 and 1. Give the foreground "
            f"one value or, if {VOID} is void, pass --ignore {VOID}."
        )
    if legend and whites and ignore != VOID:
        reading.notes.append(f"The value {VOID} is void.")
    if not legend:
        void = f", and {VOID} is void" if VOID in totals else ""
        names = {value: str(value) for value in sorted(set(totals) - {VOID, ignore})}
        reading.notes.append(f"No classes.txt: the classes are {some(list(names), 30)}{void}.")
    elif strays := sorted(set(totals) - {*names, VOID, ignore}):
        mask = next(file for file, each in counted.items() if strays[0] in each.counts)
        reading.faults.append(
            f"{mask} holds the value {strays[0]}, but {legend.source} names only {min(names)} to "
            f"{max(names)}. Add a line for it or, if it is void, pass --ignore {strays[0]}."
        )
    return {value: name for value, name in names.items() if value != VOID}


def _colour_legend(reading: Reading, counted: dict[Path, Census], legend: Legend | None) -> Legend:
    """Colours match exactly. With no table, each is a class that is named after it."""
    first_seen: dict[int, Path] = {}
    for file, each in counted.items():
        first_seen = {v if each.has_colours else v * GREY: file for v in each.counts} | first_seen
    example = next(file for file, each in counted.items() if each.has_colours or legend)
    if legend and not legend.colours:
        raise UserError(
            f"{example} holds colours, but {legend.source} gives none. Write its lines as "
            "`name 128,64,128`."
        )
    if not legend:
        if len(first_seen) > MOST_UNNAMED_COLOURS or _has_specks(counted):
            raise UserError(
                f"{example} and the others hold {len(first_seen):,} colours, some as smoothing "
                "leaves. Export them without it, or list each in classes.txt as `name 128,64,128`."
            )
        names = {value: f"#{code:06x}" for value, code in enumerate(sorted(first_seen))}
        reading.notes.append(f"No table of colours: the classes are {some([*names.values()], 30)}.")
        return Legend("", names, {code: value for value, code in enumerate(sorted(first_seen))})
    for code in sorted(first_seen.keys() - legend.colours.keys())[:5]:
        colour = ",".join(map(str, code.to_bytes(3)))
        reading.faults.append(
            f"{first_seen[code]} holds the colour {colour}, which {legend.source} does not list. "
            f"Add the line `void {colour}` or a class for it, or export without smoothing."
        )
    return legend


def _has_specks(counted: dict[Path, Census]) -> bool:
    """Whether several colours never cover more than a few pixels of any mask."""
    largest: Counter[int] = Counter()
    for each in counted.values():
        largest |= Counter(each.counts)
    return sum(count < 10 for count in largest.values()) > 3


def _isaid() -> Legend:
    colours = {"background": (0, 0, 0)} | ISAID_COLOURS
    codes = packed(np.array(list(colours.values()))).tolist()
    return Legend("iSAID", dict(enumerate(colours)), {code: n for n, code in enumerate(codes)})


def _decoloured(colours: dict[int, int], sample: Sample) -> Sample:
    mask = sample.class_map
    assert mask

    def values() -> np.ndarray:
        table = np.zeros(2**24, np.uint8)  # untouched pages cost nothing
        table[list(colours)] = list(colours.values())
        return table[packed(mask.pixels())]

    return replace(sample, class_map=Rendered(values))
