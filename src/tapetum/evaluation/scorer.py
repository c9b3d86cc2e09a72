"""What all scorers have in common."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from tapetum.data.dataset import Sample

Scores = dict[str, Any]
HEADLINES = ("box_ap", "mask_ap", "miou", "psnr", "ssim")
MAIN_SCORES = {"htc": "mask_ap", "nightformer": "miou", "enhancer": "psnr"}
DETAIL_STOPS = 4  # of the dark levels, the nearest to this is reported in full
WORST = 4  # pictures


def worst(scores: Iterable[tuple[str, float]]) -> list[Scores]:
    """The lowest of the pictures' own scores, with their names."""
    lowest = sorted(scores, key=lambda each: each[1])[:WORST]
    return [{"name": name, "score": round(score, 4)} for name, score in lowest]


class Scorer(Protocol):
    def add(self, sample: "Sample", prediction: Any) -> None: ...

    def pool(self) -> None:
        """Take in what the other ranks added."""

    def scores(self) -> Scores:
        """Floats are scores of the whole split, and None is a score that it cannot give."""
