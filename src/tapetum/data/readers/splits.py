"""Which of the splits that a dataset names are trained on and scored."""

from collections.abc import Collection
from typing import Literal

Role = Literal["train", "val"]


def roles(splits: Collection[str | None]) -> dict[str | None, Role]:
    """Give a role to each split in use. None stands for files whose paths name no split."""
    if len(set(splits)) == 1:
        return dict.fromkeys(splits, "train")
    scored = next((split for split in ("val", "test") if split in splits), None)
    trained = next(split for split in ("train", None, "val") if split in splits)
    if trained == scored:  # only `val` and `test`
        return {"val": "train"}
    return {trained: "train", scored: "val"} if scored else {trained: "train"}
