"""Settings of datasets and of augmentation."""

from dataclasses import dataclass, field
from typing import Literal

from tapetum.core.settings import Settings, bounded, non_negative, positive, share

DatasetKind = Literal["instances", "masks", "photos", "pairs"]
LABELS: dict[str, DatasetKind] = {"htc": "instances", "nightformer": "masks"}  # that models need
MOST_STOPS = 16


@dataclass(frozen=True)
class Keep(Settings):
    """The most pictures or tiles of each split that are used."""

    train: int | None = positive(None)
    val: int | None = positive(None)


@dataclass(frozen=True)
class ReadingSettings(Settings):
    kind: DatasetKind
    ignore: int | None = None  # the void value in masks
    hold_out: float = bounded(0.2, ge=0, lt=1)  # of labelled pictures that come in one split
    bands: tuple[int, ...] | None = None  # of rasters, from 1: red, green and blue, or just grey
    tile: int = bounded(4096, ge=64)  # pictures with a side over twice this are cut to this
    keep: Keep = Keep()

    def __post_init__(self) -> None:
        if self.bands is not None and (len(self.bands) not in {1, 3} or min(self.bands) < 1):
            raise ValueError("`bands` must be one or three numbers, counted from 1")


@dataclass(frozen=True)
class GeneratorSettings(Settings):
    train: int = positive(200)
    val: int = non_negative(40)
    seed: int = non_negative(0)


@dataclass(frozen=True)
class TeacherSettings(Settings):
    train_on: tuple[str, ...] = field(metadata={"min_length": 1})  # datasets of masks
    name: str = "vit_small_patch14_reg4_dinov2.lvd142m"  # one of timm's DINOv2 models
    scale: float = positive(1.0)  # at which it sees pictures, as a network's `scale`
    crops: int = positive(144)  # that it learns from
    likeness: float = share(0.84)  # the least that a photo must have to one of them


@dataclass(frozen=True)
class AugmentationSettings(Settings):
    crop: tuple[int, int] | None = None  # height and width; null keeps whole pictures
    zoom: tuple[float, float] = (1, 1)  # log-uniform, on top of the network's `fit` and `scale`
    zoom_levels: int | None = bounded(None, ge=2)  # if set, one of this many evenly spaced zooms
    focus: float = share(0.0)  # of crops that show a uniformly drawn class
    symmetry: Literal["none", "mirror", "square"] = "mirror"  # `square` suits overhead views
    jitter: float = share(0.0)  # of brightness, contrast and saturation
    seams: float = share(0.0)  # of masks' crops that are wrapped around, as if two pictures met
    camera: float = share(0.0)  # of bright pictures that the camera model darkens
    stops: float = bounded(7.0, gt=0, le=MOST_STOPS)  # by up to this much

    def __post_init__(self) -> None:
        if not 0 < self.zoom[0] <= self.zoom[1]:
            raise ValueError("`zoom` must be two positive factors, the smaller first")
        if self.crop and min(self.crop) < 32:
            raise ValueError("`crop` must be at least 32 pixels a side")
        if self.crop and self.symmetry == "square" and self.crop[0] != self.crop[1]:
            raise ValueError("`symmetry: square` needs a square `crop`")
