"""Gather a profile's scores and tables."""

from tapetum.evaluation.scorer import Scores
from tapetum.evaluation.summary import by_model, over_seeds, summary


def report(
    runs: dict[str, list[str]],
    scores: dict[str, Scores] | None = None,
    tables: dict[str, str] | None = None,
) -> str:
    """`runs` names the trainings of each model that is scored."""
    scores = scores or {}
    parts = [summary(scores)] if scores else []
    if repeated := {model: each for model, each in by_model(runs, scores).items() if len(each) > 1}:
        parts.append(over_seeds(repeated))
    if missing := [name for names in runs.values() for name in names if name not in scores]:
        parts.append(f"Missing: {', '.join(missing)}.\n")
    return (
        "\n".join([*parts, *(tables or {}).values()]) or "No model has a dataset to `score_on`.\n"
    )
