"""Turn YAML values into settings, or into one message that names the wrong one."""

from collections.abc import Hashable, Mapping
from difflib import get_close_matches
from functools import cache
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

T = TypeVar("T")


class SettingError(Exception):
    """A wrong setting, by its dotted name. Whoever read the file adds the file's name."""


def validate(kind: type[T], values: Any, *where: str) -> T:
    adapter = _adapter(cast(Hashable, kind))
    try:
        return adapter.validate_python(values)
    except ValidationError as error:
        # A misspelt name is also a missing one, and says more.
        first = min(error.errors(), key=lambda each: each["type"] == "missing")
        name = ".".join(map(str, [*where, *first["loc"]])).removesuffix(".[key]")
        if first["type"] == "unexpected_keyword_argument":
            close = get_close_matches(str(first["loc"][-1]), _names(adapter.json_schema()), 1)
            remedy = f"Did you mean `{close[0]}`?" if close else "Remove it."
            raise SettingError(f"`{name}` is not a setting. {remedy}") from None
        if first["type"] == "missing":
            raise SettingError(f"`{name}` is missing. Add it.") from None
        if first["type"] == "value_error":
            raise SettingError(f"in `{name}`, {first['ctx']['error']}.") from None
        raise SettingError(f"`{name}` is {first['input']!r}. {first['msg']}.") from None


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _names(schema: dict[str, Any]) -> set[str]:
    parts = [schema, *schema.get("$defs", {}).values()]
    return {name for part in parts for name in part.get("properties", ())}


def merge(base: Any, changes: Any) -> Any:
    """Nested settings, with some changed. A newly named backbone starts from the defaults."""
    if not (isinstance(base, Mapping) and isinstance(changes, Mapping)):
        return changes
    dropped = {"options", "pretrained"} if "name" in changes else set()
    kept = {key: value for key, value in base.items() if key not in dropped}
    return kept | {key: merge(kept.get(key), value) for key, value in changes.items()}
