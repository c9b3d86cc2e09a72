"""Settings of the Retinex enhancer."""

from dataclasses import dataclass

from tapetum.core.settings import Settings, bounded, non_negative


@dataclass(frozen=True)
class EnhancerSettings(Settings):
    width: int = bounded(64, gt=0, multiple_of=2)  # the layers have half, once or twice as many
    reconstruction_weight: float = non_negative(1.0)
    equalisation_weight: float = non_negative(0.1)
    illumination_weight: float = non_negative(0.1)
    reflectance_weight: float = non_negative(0.01)  # more gives less noise, and less detail
