"""A table's cells, one to a line: our figure in per cent, and the published one."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from tapetum.evaluation.scorer import Scores
from tapetum.workflow.tables.settings import Result, TableEntry

Seeds = Mapping[str, Sequence[Scores]]
"""Each model's scores, one for each seed that has been run."""

OURS = ["model", "dataset", "derived_split", "parameters", "seeds", "ours", "spread"]
THEIRS = ["published", "published_parameters", "published_table"]


def paper(name: str) -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_name("published.yml").read_bytes())[name]


def on_dataset(result: Result, seeds: Seeds) -> list[Scores]:
    by_dataset = ({each["dataset"]: each, **each.get("also", {})} for each in seeds[result.model])
    return [each[result.dataset] for each in by_dataset]


def cells(table: TableEntry, seeds: Seeds, derived: Sequence[str]) -> pd.DataFrame:
    """`derived` names the datasets whose split is ours and not the paper's."""
    ours = pd.DataFrame(_ours(table, seeds, derived)).set_index(["row", "column"])
    theirs = pd.DataFrame(_theirs(table), columns=["row", "column", *THEIRS])
    theirs = theirs.set_index(["row", "column"])
    frame = pd.concat([theirs, ours], axis=1).reset_index()[["row", "column", *OURS, *THEIRS]]
    frame = frame.astype({"ours": float, "published": float, "seeds": "Int64"})
    is_comparable = frame.derived_split.eq(False)
    return frame.assign(difference=(frame.ours - frame.published).where(is_comparable))


def _ours(table: TableEntry, seeds: Seeds, derived: Sequence[str]) -> Iterator[dict[str, Any]]:
    for result in table.results:
        runs = seeds[result.model]
        for heading, key in table.scores.items():
            found = [_look_up(each, key) for each in on_dataset(result, seeds)]
            values = pd.Series(found, dtype=float) * (1 if key.endswith("psnr") else 100)
            yield {
                "row": result.row,
                "column": result.column or heading,
                "model": result.model,
                "dataset": result.dataset,
                "derived_split": result.dataset in derived,
                "parameters": runs[0]["parameters"] / 1e6 if runs else None,
                "seeds": len(runs),
                "ours": values.mean(),
                "spread": values.std(),
            }


def _theirs(table: TableEntry) -> Iterator[tuple[Any, ...]]:
    for row in paper(table.published)["rows"] if table.published else ():
        for column, figure in row["figures"].items():
            yield row["row"], column, figure, row.get("parameters"), row["table"]


def _look_up(scores: Scores, key: str) -> Any:
    *groups, last = key.split(".")
    return reduce(lambda inner, group: inner.get(group, {}), groups, scores).get(last)
