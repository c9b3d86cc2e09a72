"""What all scorers have in common."""

from typing import Any, Protocol

from tapetum.data.dataset import Sample

Scores = dict[str, Any]
HEADLINES = ("box_ap", "mask_ap", "miou", "psnr", "ssim")


class Scorer(Protocol):
    def add(self, sample: Sample, prediction: Any) -> None: ...

    def scores(self) -> Scores:
        """Floats are scores of the whole split, and None is a score that it cannot give."""
