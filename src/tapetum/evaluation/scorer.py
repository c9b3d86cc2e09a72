"""What all scorers have in common."""

from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from tapetum.data.dataset import Sample

Scores = dict[str, Any]
HEADLINES = ("box_ap", "mask_ap", "miou", "psnr", "ssim")
MAIN_SCORES = {"htc": "mask_ap", "nightformer": "miou", "enhancer": "psnr"}


class Scorer(Protocol):
    def add(self, sample: "Sample", prediction: Any) -> None: ...

    def pool(self) -> None:
        """Take in what the other ranks added."""

    def scores(self) -> Scores:
        """Floats are scores of the whole split, and None is a score that it cannot give."""
