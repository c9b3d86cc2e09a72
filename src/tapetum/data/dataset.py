"""What every reader yields. No code after the readers knows a file format."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tapetum.core.classes import IGNORE, Category
from tapetum.core.errors import UserError, some
from tapetum.data.mask import Mask
from tapetum.data.pictures import Picture
from tapetum.data.settings import DatasetKind

MOST_CLASSES = IGNORE - 1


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


@dataclass(frozen=True)
class Dataset:
    kind: DatasetKind
    classes: tuple[Category, ...]
    train: tuple[Sample, ...]
    val: tuple[Sample, ...] = ()
    darkened: bool = False  # its darkness is simulated
    notes: tuple[str, ...] = ()  # what reading left out or decided; stored, so no absolute paths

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

    def labels(self, values: np.ndarray) -> np.ndarray:
        """Turn a class map's (H, W) ids into uint8 labels. Ids of no class become IGNORE."""
        table = np.full(int(values.max()) + 1, IGNORE, np.uint8)
        for label, category in enumerate(self.classes):
            if 0 <= category.id < len(table):
                table[category.id] = label
        return table[values]

    def map(self, change: Callable[[Sample], Sample]) -> "Dataset":
        return replace(self, train=tuple(map(change, self.train)), val=tuple(map(change, self.val)))

    def with_classes(self, classes: Sequence[Category]) -> "Dataset":
        """Relabel to follow these classes: by name or, if one side has only numbers, by id."""
        unnamed = any(all(c.name == str(c.id) for c in each) for each in (classes, self.classes))
        by_id = unnamed and not {c.name for c in classes} & {c.name for c in self.classes}

        def key(category: Category) -> object:
            return category.id if by_id else category.name

        wanted = {key(category): label for label, category in enumerate(classes)}
        unknown = [category.name for category in self.classes if key(category) not in wanted]
        if len(unknown) == len(self.classes):
            raise UserError(
                f"The dataset's classes ({some(unknown)}) match none of the model's "
                f"({some([c.name for c in classes])}). Classes are matched by name."
            )
        labels = [wanted.get(key(category), -1) for category in self.classes]

        def relabel(sample: Sample) -> Sample:
            moved = (replace(each, label=labels[each.label]) for each in sample.instances)
            return replace(sample, instances=tuple(each for each in moved if each.label >= 0))

        ids = {key(category): category.id for category in self.classes}
        note = [f"Left out, as the model lacks these classes: {some(unknown)}."] if unknown else []
        return replace(
            self.map(relabel),
            classes=tuple(Category(ids.get(key(c), -1), c.name) for c in classes),
            notes=(*self.notes, *note),
        )


def shared_classes(datasets: Mapping[str, Dataset]) -> tuple[Category, ...]:
    (first, dataset), *others = datasets.items()
    for name, other in others:
        if [c.name for c in other.classes] != [c.name for c in dataset.classes]:
            raise UserError(
                f"The datasets {first} and {name} must list the same classes, in order."
            )
    return dataset.classes
