"""The kinds of model. Classes are named, not imported, so that a stage loads only its own."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal

from tapetum.core.settings import Settings

if TYPE_CHECKING:
    from tapetum.models.model import Model

Kind = Literal["cyclegan", "enhancer", "htc", "nightformer"]

CLASS_NAMES: dict[Kind, str] = {
    "cyclegan": "CycleGAN",
    "enhancer": "Enhancer",
    "htc": "HTC",
    "nightformer": "NightFormer",
}


def model_module(kind: Kind) -> str:
    return f"tapetum.models.{kind}.model"


def model_class(kind: Kind) -> "type[Model]":
    return resolve_name(f"{model_module(kind)}:{CLASS_NAMES[kind]}")


def settings_class(kind: Kind) -> type[Settings]:
    return resolve_name(f"tapetum.models.{kind}.settings:{CLASS_NAMES[kind]}Settings")


def kind_of(model: "Model") -> Kind:
    ancestors = {ancestor.__name__ for ancestor in type(model).__mro__}
    return next(kind for kind, name in CLASS_NAMES.items() if name in ancestors)
