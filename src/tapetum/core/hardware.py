"""Where and how precisely models run. The environment chooses, so no stage depends on it."""

import os
from dataclasses import dataclass

import torch

from tapetum.core.errors import UserError


@dataclass(frozen=True)
class Hardware:
    device: str
    dtype: torch.dtype  # of mixed precision; float32 turns it off
    workers: int  # processes that load batches

    @classmethod
    def detect(cls) -> "Hardware":
        devices = ["cuda", "cpu"] if torch.cuda.is_available() else ["cpu"]
        device = _choice("TAPETUM_DEVICE", devices[0], devices)
        if device == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
            precision, workers = (
                "bfloat16" if native else "float16",
                min(8, torch.get_num_threads()),
            )
        else:
            native = torch.cpu.get_capabilities().get("avx512_bf16")
            precision, workers = "bfloat16" if native else "float32", 0
        precision = _choice("TAPETUM_PRECISION", precision, ["float32", "bfloat16", "float16"])
        asked = os.environ.get("TAPETUM_WORKERS") or str(workers)
        if not asked.isdecimal():
            raise UserError(f"TAPETUM_WORKERS is {asked!r}. Set it to a whole number.")
        return cls(device, getattr(torch, precision), int(asked))

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device, self.dtype, enabled=self.dtype != torch.float32)


def _choice(variable: str, default: str, options: list[str]) -> str:
    value = os.environ.get(variable) or default
    if value not in options:
        raise UserError(f"{variable} is {value!r}. On this machine, use {' or '.join(options)}.")
    return value
