"""How scores hold up as the light goes."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from tapetum.core import ranks
from tapetum.core.progress import progress
from tapetum.data.darkening import darken_pixels
from tapetum.data.dataset import Dataset
from tapetum.evaluation.scorer import DETAIL_STOPS, HEADLINES, Scorer, Scores


def score_by_darkness(
    predict: Callable[[np.ndarray], Any],
    new_scorer: Callable[[], Scorer],
    dataset: Dataset,
    stops: Sequence[float],
) -> Scores:
    """Score at each level of the benchmark camera. The first level gives the top-level scores."""
    scorers = {level: new_scorer() for level in stops}
    for sample in progress(ranks.own_share(dataset.scored), "scoring"):
        pixels = sample.picture.pixels()
        for level, scorer in scorers.items():
            scorer.add(sample, predict(darken_pixels(pixels, level, sample.name)))
    for scorer in scorers.values():
        scorer.pool()
    levels = {
        level: scorer.scores() | {"stops": level, "simulated": level > 0 or dataset.darkened}
        for level, scorer in scorers.items()
    }
    scores = levels[stops[0]] | {"pictures": len(dataset.scored)}
    if len(levels) == 1:
        return scores
    names = [name for name in HEADLINES if scores.get(name) is not None]
    dark = {name: fmean(levels[level][name] for level in levels if level) for name in names}
    scores["by_darkness"] = {
        f"{level:g}": {name: each[name] for name in [*names, "simulated"]}
        for level, each in levels.items()
    }
    if not stops[0]:
        scores["in_the_dark"] = levels[
            min(filter(None, levels), key=lambda x: abs(x - DETAIL_STOPS))
        ]
    scores["dark_mean"] = dark
    if 0 in levels:
        scores["dark_share"] = {n: dark[n] / levels[0][n] if levels[0][n] else None for n in names}
    return scores
