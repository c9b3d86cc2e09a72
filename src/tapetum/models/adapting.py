"""Give a model the weights of another, which may know other classes."""

from dataclasses import replace
from typing import Any

from tapetum.core.classes import name_key
from tapetum.core.errors import UserError, some
from tapetum.models.kinds import kind_of
from tapetum.models.model import Model


def with_norms_of(source: Model | None, settings: Any) -> Any:
    """Trained heads cannot gain or lose norms, whatever the size says."""
    if source and hasattr(source.settings, "normalised") and hasattr(settings, "normalised"):
        return replace(settings, normalised=source.settings.normalised)
    return settings


def start_from(model: Model, source: Model) -> None:
    """Classes of the same name keep what was learned of them, and new ones start afresh."""
    if kind_of(model) != kind_of(source):
        raise UserError(f"A {kind_of(model)} cannot start from a {kind_of(source)}. Check `start`.")
    ours, theirs, per_class = model.state_dict(), source.state_dict(), model.class_layers()
    misfits = []
    for name, weights in ours.items():
        layer, given = name.rpartition(".")[0], theirs.get(name)
        if given is None or given.shape[1:] != weights.shape[1:]:
            misfits.append(name)
        elif layer in per_class:
            rows = _rows(source, per_class[layer], len(given))
            for key, row in _rows(model, per_class[layer], len(weights)).items():
                weights[row] = given[rows[key]] if key in rows else weights[row]
        elif given.shape == weights.shape:
            weights.copy_(given)
        elif layer.startswith("matching."):  # more classes may need more prototypes
            weights[: len(given)] = given[: len(weights)]
        else:
            misfits.append(name)
    if misfits:
        raise UserError(
            f"The model to `start` from has no weights that fit {some(misfits, 2)}. "
            "Give `network` that model's settings."
        )


def _rows(model: Model, first: int, count: int) -> dict[str | int, int]:
    """Each class's row, and that of the background, which is either first or last."""
    rows: dict[str | int, int] = {name_key(c.name): n for n, c in enumerate(model.classes, first)}
    return rows | ({0: 0 if first else count - 1} if count > len(model.classes) else {})
