"""A table, as a profile describes it."""

from dataclasses import dataclass
from typing import Literal

from tapetum.core.settings import Settings


@dataclass(frozen=True)
class Result(Settings):
    """A model, scored on one dataset."""

    row: str
    model: str
    dataset: str
    column: str | None = None  # by default, each score has a column of its own


@dataclass(frozen=True)
class TableEntry(Settings):
    title: str
    scores: dict[str, str]  # a heading for each key of a model's scores; `a.b` is a[b]
    results: tuple[Result, ...]
    published: Literal["aerial", "night", "ablations"] | None = None  # in published.yml
    chart: Literal["sweep", "classes"] | None = None  # the first score by row, or by class

    def __post_init__(self) -> None:
        if not (self.scores and self.results):
            raise ValueError("a table needs `scores` and `results`")
        if len(self.scores) > 1 and any(result.column for result in self.results):
            raise ValueError("results that name a `column` can show only one of `scores`")
        if len({(result.row, result.column) for result in self.results}) < len(self.results):
            raise ValueError("two `results` share a row and a column")
