"""Find out, before any model is trained, whether each one suits its datasets."""

from typing import Any

from tapetum.core.errors import UserError
from tapetum.data.dataset import Dataset, all_classes
from tapetum.data.leaks import Thumbnails, refuse_shared


def check(
    models: dict[str, dict[str, Any]],
    apart: dict[str, list[list[str]]],
    datasets: dict[str, Dataset] | None = None,
    thumbnails: dict[str, Thumbnails] | None = None,
) -> None:
    """`apart` names the datasets that a model learns from, and then those that it is scored on."""
    for name in models | apart:
        try:
            if datasets and name in models:
                _check_model(datasets, **models[name])
            if thumbnails and name in apart:
                refuse_shared(*({each: thumbnails[each] for each in side} for side in apart[name]))
        except UserError as error:
            raise UserError(f"`models.{name}`: {error}") from error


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
