"""What the readers of objects share: outlines become masks, and classes are matched by name."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tapetum.core.classes import Category, merged, name_key
from tapetum.core.errors import UserError, some
from tapetum.data.dataset import Dataset, Instance, Sample
from tapetum.data.limits import MOST_OBJECTS, MOST_OUTLINE
from tapetum.data.mask import Mask
from tapetum.data.readers.entries import Entry, Reading, blaming
from tapetum.data.scenes import Size

BOXES = "boxes with no outline"


class Shape(NamedTuple):
    category: str
    mask: Mask | None  # None for a box, and for a polygon of under three points
    title: object  # by which its owner can find it in its picture
    crowd: bool = False
    box: tuple[float, float, float, float] | None = None  # as the labels state them
    area: float | None = None


class Objects:
    """Collects a dataset's objects while its pictures are opened."""

    def __init__(self, reading: Reading, kind: str, listed: Iterable[Category]) -> None:
        """`kind` names the format. Of the `listed` classes, those in use are kept, in order."""
        self.reading, self.kind, self.classes = reading, kind, merged(listed)
        self.labels = {name_key(each.name): label for label, each in enumerate(self.classes)}

    def labeller(
        self, file: Path, shapes: Callable[[Sample], Iterable[Shape]]
    ) -> Callable[[Sample], Sample]:
        def label(sample: Sample) -> Sample:
            instances = []
            with blaming(file, f"{self.kind}, at {sample.name}"):
                for category, mask, title, crowd, box, area in shapes(sample):
                    if mask and mask.area:
                        number = self.labels[name_key(category)]
                        area = area if area and 0 < area < np.inf and area != mask.area else None
                        instances.append(Instance(number, mask, box or mask.bounds, crowd, 1, area))
                    else:
                        what = BOXES if box and not mask else "objects with no area"
                        self.reading.left_out[what].append(f"{title} in {sample.name}")
            return replace(sample, instances=tuple(instances))

        return label

    def gather(self, entries: Sequence[Entry]) -> Dataset:
        reading = self.reading
        dataset = reading.gather("instances", entries)
        if not any(sample.instances for sample in dataset.train):
            if reading.left_out[BOXES]:
                raise boxes_alone(reading.path)
            if not reading.faults:
                raise UserError(f"{reading.path} has no objects to train on. Check its labels.")
        samples = dataset.samples + dataset.spare
        used = sorted({each.label for sample in samples for each in sample.instances})
        if len(used) == len(self.classes) or not used:
            return replace(dataset, classes=self.classes)
        unused = [c.name for label, c in enumerate(self.classes) if label not in used]
        reading.notes.append(f"No object is of the listed classes {some(unused)}.")
        labels = {old: new for new, old in enumerate(used)}
        return replace(dataset.relabelled(labels), classes=tuple(self.classes[n] for n in used))


def by_name(names: Iterable[str]) -> list[Category]:
    """For formats that give their classes no numbers."""
    return [Category(*each) for each in enumerate(sorted(set(names)), 1)]


def check_count(path: Path, count: int) -> None:
    if count > MOST_OBJECTS:
        raise UserError(f"{path} has over {MOST_OBJECTS:,} objects. Use a part of it.")


def boxes_alone(path: Path) -> UserError:
    return UserError(
        f"{path} has no polygons or masks. Boxes alone are not enough: export outlines."
    )


def from_polygons(polygons: Iterable[Sequence[float] | np.ndarray], size: Size) -> Mask | None:
    """The union of flat lists of x and y, less those of under three points."""
    parts = [np.asarray(each, float).reshape(-1, 2) for each in polygons if len(each) >= 6]
    for part in parts:
        if not abs(part).max() <= 10 * max(size):
            raise ValueError("a polygon lies far outside its picture")
        if abs(part[1:] - part[:-1]).sum() > MOST_OUTLINE:
            raise ValueError(f"a polygon's outline is over {MOST_OUTLINE:,} pixels long")
    return Mask.from_polygons([part.ravel().tolist() for part in parts], size) if parts else None
