"""Write one of a profile's tables, and its chart if it has one."""

from typing import Any

from tapetum.evaluation.scorer import Scores
from tapetum.evaluation.summary import by_model
from tapetum.workflow.tables.cells import cells
from tapetum.workflow.tables.settings import TableEntry
from tapetum.workflow.tables.text import as_csv, as_markdown


def table(
    table: dict[str, Any],
    runs: dict[str, list[str]],
    derived: list[str],
    scores: dict[str, Scores] | None = None,
) -> tuple[Any, ...]:
    """`runs` names each model's trainings. Those without `scores` show as missing."""
    entry, seeds = TableEntry.from_dict(table), by_model(runs, scores or {})
    frame = cells(entry, seeds, derived)
    markdown = as_markdown(entry, frame, seeds)
    print(markdown)
    if not entry.chart:
        return markdown, as_csv(frame)
    from tapetum.workflow.tables.charts import chart

    return markdown, as_csv(frame), chart(entry, frame, seeds)
