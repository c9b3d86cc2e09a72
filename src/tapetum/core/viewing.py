"""The size and brightness at which a model sees a picture, in training and in prediction alike."""

from dataclasses import dataclass

from tapetum.core.settings import Settings, bounded, positive


@dataclass(frozen=True)
class ViewSettings(Settings):
    fit: tuple[int, int] | None = None  # resize pictures to fit this short and long side
    scale: float = positive(1.0)  # and then by this
    tile: int = bounded(
        1024, ge=256
    )  # what then holds over two tiles of this side is cut into them
    metering: bool = False  # lift a dark picture to a set brightness before the backbone

    def __post_init__(self) -> None:
        if self.fit and not 32 <= self.fit[0] <= self.fit[1]:
            raise ValueError("`fit` must be two sides of 32 or more, the shorter first")

    def factor(self, size: tuple[int, int]) -> float:
        """What a picture of this height and width is resized by."""
        if not self.fit:
            return self.scale
        return self.scale * min(self.fit[0] / min(size), self.fit[1] / max(size))
