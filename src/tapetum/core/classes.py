"""Classes as the user names and numbers them. Inside, a label is a position in a list of these."""

from typing import NamedTuple

IGNORE = 255
"""The label of pixels that count neither in losses nor in scores."""


class Category(NamedTuple):
    id: int  # the user's category id, or the value in their masks
    name: str
