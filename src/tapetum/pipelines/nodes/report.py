"""Gather a profile's scores."""

from tapetum.evaluation.scorer import Scores
from tapetum.evaluation.summary import summary


def report(scores: dict[str, Scores] | None = None) -> str:
    return summary(scores) if scores else "No model has a dataset to `score_on`.\n"
