"""What every reader yields. No code after the readers knows a file format."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tapetum.core.classes import IGNORE, Category, merged, name_key
from tapetum.core.errors import UserError, some
from tapetum.data.limits import MOST_CLASSES
from tapetum.data.looks import Look
from tapetum.data.mask import Mask
from tapetum.data.pictures import Picture
from tapetum.data.settings import DatasetKind

SURE = 0.5  # the score from which a predicted object is taken to be there


class Problem(str):
    """A note that its dataset's owner may want to act on."""

    names: Sequence[str] = ()  # all that it is about, of which its text lists a few


def left_out(what: str, names: Sequence[str]) -> Problem:
    return naming(f"Left out {len(names):,} {what}", names)


def naming(text: str, names: Sequence[str]) -> Problem:
    problem = Problem(f"{text}: {some(names)}.")
    problem.names = names
    return problem


@dataclass(frozen=True, slots=True)
class Instance:
    """One object, true or predicted."""

    label: int
    mask: Mask
    box: tuple[float, float, float, float]  # x1, y1, x2, y2
    crowd: bool = False  # a group: not trained on, and neither hit nor miss in scoring
    score: float = 1.0
    area: float | None = None  # as its labels state it, if not the mask's; it picks the size band


@dataclass(frozen=True, slots=True)
class Sample:
    name: str  # unique within its split
    picture: Picture
    size: tuple[int, int]  # height and width
    instances: tuple[Instance, ...] = ()
    class_map: Picture | None = None  # the id of each pixel's class
    reference: Picture | None = None  # the same view in good light
    look: Look | None = field(default=None, compare=False)  # only while it is the user's file


@dataclass(frozen=True)
class Dataset:
    kind: DatasetKind
    classes: tuple[Category, ...]
    train: tuple[Sample, ...]
    val: tuple[Sample, ...] = ()
    darkened: bool = False  # a model made its darkness or its labels, so scores count as simulated
    notes: tuple[str, ...] = ()  # what reading left out or decided; stored, so no absolute paths
    spare: tuple[Sample, ...] = ()  # read, but neither trained on nor scored
    faults: tuple[str, ...] = ()  # for which training refuses it

    @property
    def samples(self) -> tuple[Sample, ...]:
        return self.train + self.val

    @property
    def scored(self) -> tuple[Sample, ...]:
        """The validation split, or everything if there is just one."""
        return self.val or self.train

    def describe(self, name: str) -> str:
        counts = {
            "pictures": len(self.samples),
            "for validation": len(self.val) if self.train else 0,
            "classes": len(self.classes),
            "objects": sum(len(sample.instances) for sample in self.samples),
        }
        line = ", ".join(f"{what}: {count:,}" for what, count in counts.items() if count)
        return "\n  ".join([f"{name} ({line})", *self.notes])

    def noting(self, *notes: str) -> "Dataset":
        return replace(self, notes=(*self.notes, *notes))

    def labels(self, values: np.ndarray) -> np.ndarray:
        """Turn a class map's (H, W) ids into uint8 labels. Ids of no class become IGNORE."""
        table = np.full(int(values.max()) + 1, IGNORE, np.uint8)
        for label, category in enumerate(self.classes):
            if 0 <= category.id < len(table):
                table[category.id] = label
        return table[values]

    def map(self, change: Callable[[Sample], Sample]) -> "Dataset":
        train, val, spare = (tuple(map(change, x)) for x in (self.train, self.val, self.spare))
        return replace(self, train=train, val=val, spare=spare)

    def relabelled(self, labels: Mapping[int, int]) -> "Dataset":
        """Give objects these new labels, and drop those that get none."""

        def relabel(sample: Sample) -> Sample:
            moved = (
                replace(x, label=labels[x.label]) for x in sample.instances if x.label in labels
            )
            return replace(sample, instances=tuple(moved))

        return self.map(relabel)

    def with_classes(self, classes: Sequence[Category]) -> "Dataset":
        """Relabel to follow these classes: by name or, if one side has only numbers, by id."""
        if tuple(classes) == self.classes:
            return self
        unnamed = any(all(c.name == str(c.id) for c in each) for each in (classes, self.classes))
        by_id = unnamed and not {c.name for c in classes} & {c.name for c in self.classes}

        def key(category: Category) -> object:
            return category.id if by_id else name_key(category.name)

        wanted = {key(category): label for label, category in enumerate(classes)}
        unknown = [category.name for category in self.classes if key(category) not in wanted]
        if len(unknown) == len(self.classes):
            raise UserError(
                f"The dataset's classes ({some(unknown)}) match none of the model's "
                f"({some([c.name for c in classes])}). Classes are matched by name."
            )
        labels = {n: wanted[key(c)] for n, c in enumerate(self.classes) if key(c) in wanted}
        ids = {key(category): category.id for category in self.classes}
        note = [f"Left out, as the model lacks these classes: {some(unknown)}."] if unknown else []
        matched = tuple(Category(ids.get(key(c), -1), c.name) for c in classes)
        return replace(self.relabelled(labels), classes=matched).noting(*note)


def all_classes(datasets: Iterable[Dataset]) -> tuple[Category, ...]:
    """The classes of datasets that are trained on together, matched by name."""
    classes = merged(category for dataset in datasets for category in dataset.classes)
    if len(classes) > MOST_CLASSES:
        raise UserError(f"There are over {MOST_CLASSES} classes. Merge some, or check the labels.")
    return classes
