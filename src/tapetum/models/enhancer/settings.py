"""Settings of the Retinex enhancer."""

from dataclasses import dataclass

from tapetum.core.settings import Settings, bounded, non_negative


@dataclass(frozen=True)
class EnhancerSettings(Settings):
    width: int = bounded(64, gt=0, multiple_of=2)  # the layers have half, once or twice as many
    # If set, one curve lifts each picture to about this level, and the network only denoises it.
    # Of the weights below, just the first and the last then count.
    exposure: float | None = bounded(None, gt=0, lt=1)
    reconstruction_weight: float = non_negative(1.0)
    equalisation_weight: float = non_negative(0.1)
    illumination_weight: float = non_negative(0.1)
    reflectance_weight: float = non_negative(0.01)  # more gives less noise, and less detail
