"""Pictures that would be both learned from and scored."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from tapetum.core.errors import UserError, some
from tapetum.data.dataset import Dataset, Problem, Sample, left_out

FLAT = 2  # grey levels of deviation, under which all pictures look alike
SAME = 0.06  # the difference of two thumbnails, over their deviation


def without_copies(dataset: Dataset) -> Dataset:
    """Leave out of training what is also scored. If that is all of it, there is just one split."""
    twins = copies(dataset.train, dataset.val)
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


def refuse_shared(
    learned: Mapping[str, Sequence[Sample]], scored: Mapping[str, Sequence[Sample]]
) -> None:
    """No dataset may teach a picture that another one scores. Both map names to pictures."""
    for name, samples in learned.items():
        for other in sorted(set(scored) - {name}):
            if twins := [samples[place].name for place in copies(samples, scored[other])]:
                raise UserError(
                    f"{some(twins, 3)} in `{name}` would be both learned from and scored, as "
                    f"`{other}` has copies. Give each dataset pictures of its own."
                )


def copies(samples: Sequence[Sample], others: Sequence[Sample]) -> dict[int, Sample]:
    """By its place, each sample's copy among the others, even if resized or recompressed."""
    same_file = {other.picture: other for other in others}
    found = {n: same_file[s.picture] for n, s in enumerate(samples) if s.picture in same_file}
    ours, theirs = (
        {
            n: s.look.thumbnail
            for n, s in enumerate(each)
            if s.look and s.look.thumbnail.std() > FLAT
        }
        for each in (samples, others)
    )
    if not (ours and theirs):
        return found
    places = list(theirs)
    tree = KDTree([_coarse(thumbnail) for thumbnail in theirs.values()])
    _, nearest = tree.query(list(map(_coarse, ours.values())), [1, 2, 3], distance_upper_bound=6)
    for (n, thumbnail), rows in zip(ours.items(), nearest, strict=True):
        for place in (places[row] for row in rows if row < len(places)):
            difference = thumbnail.astype(np.float32) - theirs[place]
            if np.sqrt((difference**2).mean()) < SAME * thumbnail.std():
                found.setdefault(n, others[place])
    return dict(sorted(found.items()))


def _coarse(thumbnail: np.ndarray) -> np.ndarray:
    return thumbnail.reshape(3, -1, 3, len(thumbnail) // 3).mean((1, 3)).ravel()
