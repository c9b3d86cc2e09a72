"""Classes as the user names and numbers them. Inside, a label is a position in a list of these."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

IGNORE = 255
"""The label of pixels that count neither in losses nor in scores."""


class Category(NamedTuple):
    id: int  # the user's category id, or the value in their masks
    name: str


@cache
def name_key(name: str) -> str:
    """Names are the same whatever their case, and whether spaces, `-` or `_` part their words."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFC", name).casefold()).strip()


def merged(categories: Iterable[Category]) -> tuple[Category, ...]:
    """The first class of each name. One whose id is taken or negative gets the next free one."""
    found: dict[str, Category] = {}
    ids: set[int] = set()
    for number, name in categories:
        if name_key(name) not in found:
            number = max(ids, default=0) + 1 if number in ids or number < 0 else number
            found[name_key(name)] = Category(number, name.strip())
            ids.add(number)
    return tuple(found.values())
