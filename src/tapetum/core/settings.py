"""The base of all settings. Modules of settings import no torch, so that validating is quick."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self, TypeVar, get_args, get_type_hints

T = TypeVar("T")


@dataclass(frozen=True)
class Settings:
    """Pydantic validates YAML against subclasses: their types, bounds and `__post_init__`."""

    __pydantic_config__: ClassVar = {"extra": "forbid", "allow_inf_nan": False}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        """Rebuild valid settings that went through `dataclasses.asdict` and JSON."""
        hints = get_type_hints(cls)
        return cls(**{name: _rebuild(hints[name], value) for name, value in values.items()})


def _rebuild(hint: Any, value: Any) -> Any:
    if isinstance(value, dict):
        for option in (hint, *get_args(hint)):
            if hasattr(option, "from_dict"):
                return option.from_dict(value)
    if isinstance(value, list | tuple):
        return tuple(_rebuild(next(iter(get_args(hint)), None), item) for item in value)
    return value


def bounded(default: T, **bounds: float) -> T:
    """A field with limits: `gt`, `ge`, `lt`, `le`, `multiple_of` or `min_length`."""
    return field(default=default, metadata=bounds)


def positive(default: T) -> T:
    return bounded(default, gt=0)


def non_negative(default: T) -> T:
    return bounded(default, ge=0)


def share(default: T) -> T:
    return bounded(default, ge=0, le=1)
