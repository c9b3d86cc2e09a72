"""Scores as tables."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean, stdev
from typing import Any

from tapetum.evaluation.scorer import HEADLINES

Row = dict[str, Any]


def darkness_rows(scores: Mapping[str, Any]) -> list[Row]:
    """A model's headline scores at each darkness level, from light to dark."""
    levels = scores.get("by_darkness", {scores["stops"]: scores})
    rows = [{"stops": float(stops), **headlines(level)} for stops, level in levels.items()]
    return sorted(rows, key=lambda row: row["stops"])


def summary(scores: Mapping[str, Mapping[str, Any]]) -> str:
    """Each model's headline scores on each of its datasets."""
    return _table([("model", "dataset", "light", "scores"), *_rows(scores)])


def by_model(runs: Mapping[str, Sequence[str]], scores: Mapping[str, Row]) -> dict[str, list[Row]]:
    """The scores of those of each model's `runs` that have any."""
    return {model: [scores[n] for n in names if n in scores] for model, names in runs.items()}


def over_seeds(models: Mapping[str, Sequence[Mapping[str, Any]]]) -> str:
    """The mean and standard deviation of each model's headline scores, on its first dataset."""
    rows = [("model", "dataset", "seeds", "mean ± deviation")]
    for model, runs in models.items():
        values = {name: [run[name] for run in runs] for name in headlines(runs[0])}
        figures = (f"{name} {fmean(v):.3f} ± {stdev(v):.3f}" for name, v in values.items())
        rows.append((model, runs[0]["dataset"], str(len(runs)), "  ".join(figures)))
    return _table([*rows])


def by_class(scores: Mapping[str, Any]) -> str:
    """One model's scores for each class, if it has classes."""
    rows = [(name, _figures(each) or "absent") for name, each in scores.get("by_class", {}).items()]
    return _table([("class", f"scores at {scores['stops']:g} stops"), *rows]) if rows else ""


def _table(rows: list[tuple[str, ...]]) -> str:
    """Markdown, padded so that it reads as plain text too."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, tuple("-" * width for width in widths))
    return "".join(f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in rows)


def _figures(scores: Row) -> str:
    return "  ".join(f"{name} {value:.3f}" for name, value in scores.items() if value is not None)


def _rows(scores: Mapping[str, Mapping[str, Any]]) -> Iterator[tuple[str, ...]]:
    for model, main in scores.items():
        for dataset, each in {main["dataset"]: main, **main.get("also", {})}.items():
            is_darkened = each["simulated"] and not each["stops"]
            as_it_is = "darkened (simulated)" if is_darkened else "as taken"
            for row in darkness_rows(each):
                stops = row.pop("stops")
                light = f"{stops:g} stops (simulated)" if stops else as_it_is
                yield model, dataset, light, _figures(row)


def headlines(scores: Mapping[str, Any]) -> Row:
    return {name: scores[name] for name in HEADLINES if scores.get(name) is not None}
