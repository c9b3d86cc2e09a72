"""Find out, before any model is trained, whether each one suits its datasets."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from tapetum.core.errors import UserError
from tapetum.data.dataset import Dataset, Sample, all_classes
from tapetum.data.leaks import refuse_shared
from tapetum.data.looks import look_at
from tapetum.data.parallel import in_parallel
from tapetum.data.pictures import Stored


def check(
    models: dict[str, dict[str, Any]],
    apart: dict[str, dict[str, list[str]]],
    datasets: dict[str, Dataset],
) -> None:
    """`apart` names the datasets that a model has `learned` from, and others that are `scored`."""

    @cache
    def looked_at(name: str, split: str) -> Sequence[Sample]:
        return in_parallel(_with_look, getattr(datasets[name], split), f"comparing {name}")

    for name in models | apart:
        try:
            if name in models:
                _check_model(datasets, **models[name])
            if sides := apart.get(name):
                learned = {each: looked_at(each, "train") for each in sides["learned"]}
                refuse_shared(
                    learned, {each: looked_at(each, "scored") for each in sides["scored"]}
                )
        except UserError as error:
            raise UserError(f"`models.{name}`: {error}") from error


def _with_look(sample: Sample) -> Sample:
    assert isinstance(sample.picture, Stored)
    return replace(sample, look=look_at(sample.picture))


def _check_model(
    datasets: dict[str, Dataset], train_on: list[str], score_on: list[str], prototypes: int | None
) -> None:
    if untrainable := [name for name in train_on if not datasets[name].train]:
        raise UserError(f"`{untrainable[0]}` has no training split. Only score on it.")
    classes = all_classes(datasets[name] for name in train_on)
    if prototypes and prototypes < len(classes):
        raise UserError(f"Set `network.prototypes` to {len(classes)} or more, one for each class.")
    for name in score_on:
        datasets[name].with_classes(classes)
        if name in train_on and not datasets[name].val:
            raise UserError(f"`{name}` has no validation split to score on. Set its `hold_out`.")
