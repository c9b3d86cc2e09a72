"""Lightning Fabric, set up for this machine's precision and for ranks that already run."""

from typing import Any

import torch
from lightning.fabric import Fabric
from lightning.fabric.plugins import MixedPrecision, Precision
from lightning.fabric.plugins.environments import LightningEnvironment, TorchElasticEnvironment

from tapetum.core import ranks
from tapetum.core.hardware import Hardware


class _Mixed(MixedPrecision):
    def convert_input(self, data: Any) -> Any:
        """Fabric would round the batch to 16 bits, and with it box corners and dark levels."""
        return data


def make_fabric(hardware: Hardware) -> Fabric:
    """The environment is named, or Fabric would take any Slurm job for one that it should run."""
    precision = Precision()
    if hardware.dtype != torch.float32:
        is_half = hardware.dtype == torch.float16
        precision = _Mixed("16-mixed" if is_half else "bf16-mixed", hardware.device)
    if ranks.count() == 1:
        return Fabric(
            accelerator=hardware.device, devices=1, plugins=[precision, LightningEnvironment()]
        )
    ranks.join(hardware.device)
    fabric = Fabric(
        accelerator=hardware.device,
        strategy="ddp",
        devices=ranks.on_this_node(),
        num_nodes=ranks.count() // ranks.on_this_node(),
        plugins=[precision, TorchElasticEnvironment()],
    )
    fabric.launch()
    return fabric
