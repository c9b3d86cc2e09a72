"""What training will see of a dataset, in numbers."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from tapetum.core.classes import IGNORE
from tapetum.core.errors import some
from tapetum.data.dataset import Dataset, Problem, Sample
from tapetum.data.parallel import in_parallel

QUANTILES = {"least": 0, "tenth": 0.1, "median": 0.5, "ninth": 0.9, "most": 1}


def census(read: Dataset, seen: Dataset) -> dict[str, Any]:
    """`read` is the dataset as it lies, and `seen` is what is made of it for training."""
    given, names = read.samples + read.spare, [category.name for category in read.classes]
    splits = {"train": seen.train, "val": seen.val}
    shown = {split: _shown(seen, samples) for split, samples in splits.items() if samples}
    problems = [*seen.faults, *(note for note in seen.notes if isinstance(note, Problem))]
    for split, counts in shown.items() if not seen.faults else ():
        if absent := [name for label, name in enumerate(names) if not counts[label]]:
            problems.append(f"The {split} split lacks the classes {some(absent, 20)}.")
    sides = [np.sqrt(each.mask.area) for sample in given for each in sample.instances]
    return {
        "kind": read.kind,
        "images": len(given),
        "instances": len(sides),
        "classes": names,
        "problems": problems,
        "named": {
            x.partition(":")[0]: x.names for x in problems if isinstance(x, Problem) and x.names
        },
        "notes": [note for note in seen.notes if not isinstance(note, Problem)],
        "splits": {
            split: {
                "images": len(splits[split]),
                "instances": sum(len(sample.instances) for sample in splits[split]),
                "by_class": {name: counts[label] for label, name in enumerate(names)},
            }
            for split, counts in shown.items()
        },
        "picture_sides": _spread([max(sample.size) for sample in given]),
        "object_sides": _spread(sides),
        "brightness": _spread([sample.look.thumbnail.mean() for sample in given if sample.look]),
    }


def described(found: dict[str, Any]) -> str:
    counts = {"pictures": found["images"], "objects": found["instances"]}
    counts["classes"] = len(found["classes"])
    lines = [", ".join(f"{what}: {count:,}" for what, count in counts.items() if count)]
    if splits := found["splits"]:
        unit = "objects" if found["kind"] == "instances" else "pictures"
        rows = [("", *splits), ("pictures or tiles", *(each["images"] for each in splits.values()))]
        rows += [
            (f"{unit} of {c}", *(s["by_class"][c] for s in splits.values()))
            for c in found["classes"]
        ]
        width = max(len(row[0]) for row in rows)
        lines += ["", *(f"{n:{width}}" + "".join(f"{x:>9}" for x in row) for n, *row in rows), ""]
    for key, title in {
        "picture_sides": "Pictures' longer sides",
        "object_sides": "Objects' sides (root of the area)",
        "brightness": "Mean grey levels (0 to 255)",
    }.items():
        if spread := found[key]:
            lines.append(
                "{}: {least:,.0f} to {most:,.0f}, median {median:,.0f}".format(title, **spread)
            )
    return "\n".join([*lines, *found["notes"], *(f"Problem: {x}" for x in found["problems"])])


def _shown(dataset: Dataset, samples: Sequence[Sample]) -> Counter[int]:
    """How many objects each label has or, with masks, how many pictures show it."""
    if dataset.kind != "masks":
        return Counter(each.label for sample in samples for each in sample.instances)

    def labels(sample: Sample) -> set[int]:
        assert sample.class_map
        present = np.bincount(sample.class_map.values().ravel()).nonzero()[0]
        return set(dataset.labels(present).tolist()) - {IGNORE}

    return Counter(label for each in in_parallel(labels, samples, "counting") for label in each)


def _spread(values: Sequence[float]) -> dict[str, float] | None:
    if not values:
        return None
    return {name: round(float(np.quantile(values, q)), 1) for name, q in QUANTILES.items()}
