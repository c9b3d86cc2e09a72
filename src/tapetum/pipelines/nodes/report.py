"""Gather a profile's results, as a summary and as a page."""

from pathlib import Path
from typing import Any

from tapetum.evaluation.summary import by_model, over_seeds, summary
from tapetum.workflow.report.page import page


def report(
    profile: str,
    runs: dict[str, list[str]],
    nights: list[str],
    models: dict[str, dict[str, Any]] | None = None,
    tables: dict[str, str] | None = None,
    charts: dict[str, Path] | None = None,
    splits: dict[str, Any] | None = None,
) -> tuple[str, str]:
    """`runs` names the trainings of each model that is scored."""
    models, tables = models or {}, tables or {}
    scores = {name: results["scores"] for name, results in models.items() if "scores" in results}
    parts = [summary(scores)] if scores else []
    if repeated := {model: each for model, each in by_model(runs, scores).items() if len(each) > 1}:
        parts.append(over_seeds(repeated))
    if missing := [name for names in runs.values() for name in names if name not in scores]:
        parts.append(f"Missing: {', '.join(missing)}.\n")
    text = "\n".join([*parts, *tables.values()]) or "No model has a dataset to `score_on`.\n"
    more = {"missing": missing, "tables": tables, "charts": charts or {}, "splits": splits or {}}
    return text, page(profile, models, nights, **more)
