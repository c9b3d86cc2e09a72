"""Settings of datasets and of augmentation."""

from dataclasses import dataclass
from typing import Literal

from tapetum.core.settings import Settings, bounded, non_negative, positive, share

DatasetKind = Literal["instances", "masks", "photos", "pairs"]
LABELS: dict[str, DatasetKind] = {"htc": "instances", "nightformer": "masks"}  # that models need
MOST_STOPS = 16


@dataclass(frozen=True)
class ReadingSettings(Settings):
    kind: DatasetKind
    ignore: int | None = None  # the void value in masks
    hold_out: float = bounded(0.2, ge=0, lt=1)  # of labelled pictures that come in one split


@dataclass(frozen=True)
class GeneratorSettings(Settings):
    train: int = positive(200)
    val: int = non_negative(40)
    seed: int = non_negative(0)


@dataclass(frozen=True)
class AugmentationSettings(Settings):
    crop: tuple[int, int] | None = None  # height and width; null keeps whole pictures
    zoom: tuple[float, float] = (1, 1)  # log-uniform, on top of the network's `fit` and `scale`
    zoom_levels: int | None = bounded(None, ge=2)  # if set, one of this many evenly spaced zooms
    focus: float = share(0.0)  # of crops that show an object of a uniformly drawn class
    symmetry: Literal["none", "mirror", "square"] = "mirror"  # `square` suits overhead views
    jitter: float = share(0.0)  # of brightness, contrast and saturation
    camera: float = share(0.0)  # of bright pictures that the camera model darkens
    stops: float = bounded(7.0, gt=0, le=MOST_STOPS)  # by up to this much

    def __post_init__(self) -> None:
        if not 0 < self.zoom[0] <= self.zoom[1]:
            raise ValueError("`zoom` must be two positive factors, the smaller first")
        if self.crop and min(self.crop) < 32:
            raise ValueError("`crop` must be at least 32 pixels a side")
        if self.crop and self.symmetry == "square" and self.crop[0] != self.crop[1]:
            raise ValueError("`symmetry: square` needs a square `crop`")
