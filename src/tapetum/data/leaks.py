"""Pictures that would be both learned from and scored."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import TypeVar

import numpy as np
from scipy.spatial import KDTree

from tapetum.core.errors import UserError, some
from tapetum.data.dataset import Dataset, Problem, Sample, left_out

FLAT = 2  # grey levels of deviation, under which all pictures look alike
SAME = 0.06  # the difference of two thumbnails, over their deviation

Key = TypeVar("Key")
Thumbnails = dict[str, dict[str, np.ndarray]]  # by split, and then by the pictures' names


def without_copies(dataset: Dataset) -> Dataset:
    """Leave out of training what is also scored. If that is all of it, there is just one split."""
    twins = _copies(dataset.train, dataset.val)
    if len(twins) == len(dataset.train) > 0:
        scored = [sample.name for sample in dataset.val]
        note = Problem(f"Every training picture is in both splits, as is {scored[0]}.")
        return replace(dataset, train=dataset.val, val=()).noting(note)
    if not twins:
        return dataset
    names = [f"{dataset.train[n].name} (as {twin.name})" for n, twin in twins.items()]
    return replace(
        dataset,
        train=tuple(sample for n, sample in enumerate(dataset.train) if n not in twins),
        spare=dataset.spare + tuple(dataset.train[n] for n in twins),
    ).noting(left_out("training pictures that are in both training and validation", names))


def thumbnails_of(dataset: Dataset) -> Thumbnails:
    """Take them before tiling: a copy may be tiled otherwise, and all skies are alike."""
    return {
        use: {sample.name: sample.look.thumbnail for sample in samples if sample.look}
        for use, samples in (("train", dataset.train), ("val", dataset.val))
    }


def refuse_shared(learned: Mapping[str, Thumbnails], scored: Mapping[str, Thumbnails]) -> None:
    """No dataset may teach a picture that another one scores. Both are by the datasets' names."""
    for (name, ours), (other, theirs) in product(learned.items(), scored.items()):
        twins = name != other and _alike(ours["train"], theirs["val"] or theirs["train"])
        if twins:
            pairs = [f"{picture} (as {twin})" for picture, twin in twins.items()]
            raise UserError(
                f"{some(pairs, 3)} would be both learned from and scored, in `{name}` and "
                f"`{other}`. Give each dataset pictures of its own."
            )


def _copies(samples: Sequence[Sample], others: Sequence[Sample]) -> dict[int, Sample]:
    """By its place, each sample's copy among the others."""
    same_file = {other.picture: other for other in others}
    found = {n: same_file[s.picture] for n, s in enumerate(samples) if s.picture in same_file}
    ours, theirs = (
        {n: s.look.thumbnail for n, s in enumerate(each) if s.look} for each in (samples, others)
    )
    alike = {n: others[place] for n, place in _alike(ours, theirs).items()}
    return dict(sorted((alike | found).items()))


def _alike(ours: Mapping[Key, np.ndarray], theirs: Mapping[Key, np.ndarray]) -> dict[Key, Key]:
    """Each of our thumbnails' twin among theirs, even if one was resized or recompressed."""
    ours, theirs = ({k: x for k, x in each.items() if x.std() > FLAT} for each in (ours, theirs))
    if not (ours and theirs):
        return {}
    keys, found = list(theirs), dict[Key, Key]()
    tree = KDTree([_coarse(thumbnail) for thumbnail in theirs.values()])
    _, nearest = tree.query(list(map(_coarse, ours.values())), [1, 2, 3], distance_upper_bound=6)
    for (key, thumbnail), rows in zip(ours.items(), nearest, strict=True):
        for twin in (keys[row] for row in rows if row < len(keys)):
            difference = thumbnail.astype(np.float32) - theirs[twin]
            if np.sqrt((difference**2).mean()) < SAME * thumbnail.std():
                found.setdefault(key, twin)
    return found


def _coarse(thumbnail: np.ndarray) -> np.ndarray:
    return thumbnail.reshape(3, -1, 3, len(thumbnail) // 3).mean((1, 3)).ravel()
