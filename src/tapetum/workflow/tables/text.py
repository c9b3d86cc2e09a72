"""A table as CSV and as Markdown."""

import html
import math
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from tapetum.evaluation.scorer import Scores
from tapetum.workflow.tables.cells import Seeds, on_dataset, paper
from tapetum.workflow.tables.settings import TableEntry

LEGEND = {
    " ± ": " A mean over seeds has their standard deviation, and their number in brackets.",
    " missing ": " A missing result has not been run, or has gone stale.",
    " absent ": " An absent score is one that the labels cannot give, or that the model lacks.",
}


def as_csv(cells: pd.DataFrame) -> str:
    """A name that a spreadsheet would take for a formula gets an apostrophe."""
    safe = cells.replace(r"^([=+\-@\t\r])", r"'\1", regex=True)
    return safe.to_csv(index=False, float_format="%.3f", lineterminator="\n")


def as_markdown(table: TableEntry, cells: pd.DataFrame, seeds: Seeds) -> str:
    derived = set(cells.column[cells.derived_split.eq(True)])
    headings = {name: _plain(name) + " †" * (name in derived) for name in cells.column}
    lines = pd.DataFrame(_lines(cells, headings), columns=["", "by", "M", *headings.values()])
    body = lines.fillna("").to_markdown(index=False, disable_numparse=True)
    notes = [f"M is millions of parameters.{''.join(v for k, v in LEGEND.items() if k in body)}"]
    if derived:
        notes.append(
            "† Ours is scored on a derived split, since the paper's list of pictures is "
            "unpublished. The two figures cannot be compared."
        )
    if table.published:
        source = paper(table.published)
        notes.append(f"Published: {source['citation']}. {source['caveat']}")
    readings = dict.fromkeys(
        f"- {result.dataset}: {_plain(note.replace('`', ''))}\n"
        for result in table.results
        for scores in on_dataset(result, seeds)
        for note in _notes(scores)
    )
    return (
        "\n\n".join([f"## {_plain(table.title)}", body, *notes, "".join(readings)]).strip() + "\n"
    )


def _notes(scores: Scores) -> Iterator[str]:
    yield from scores.get("notes", ())
    if scores.get("classes_averaged", math.inf) < len(scores.get("by_class", ())):
        yield (
            f"An mIoU is over {scores['classes_averaged']} classes, as the others are neither true "
            "nor predicted anywhere."
        )


def _lines(cells: pd.DataFrame, headings: dict[str, str]) -> Iterator[dict[str, str]]:
    for name, row in cells.groupby("row", sort=False):
        theirs, ours = row[row.published.notna()], row[row.model.notna()]
        if len(theirs):
            yield {
                "": _plain(name),
                "by": f"published, Table {theirs.published_table.iloc[0]}",
                "M": _millions(theirs.published_parameters),
            } | {headings[cell.column]: f"{cell.published:.1f}" for cell in theirs.itertuples()}
        if len(ours):
            yield {"": _plain(name), "by": "ours", "M": _millions(ours.parameters)} | {
                headings[cell.column]: _figure(cell) for cell in ours.itertuples()
            }


def _figure(cell: Any) -> str:
    if pd.isna(cell.ours):
        return "absent" if cell.seeds else "missing"
    return f"{cell.ours:.1f}" + (f" ± {cell.spread:.1f} ({cell.seeds})" if cell.seeds > 1 else "")


def _millions(counts: pd.Series) -> str:
    return ", ".join(dict.fromkeys(f"{count:.1f}" for count in counts.dropna()))


def _plain(text: object) -> str:
    return re.sub(r"([|*`\[\]\\])", r"\\\1", html.escape(" ".join(str(text).split()), quote=False))
