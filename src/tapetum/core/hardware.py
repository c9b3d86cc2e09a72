"""Where and how precisely models run. The environment chooses, so no stage depends on it."""

from dataclasses import dataclass

import torch

from tapetum.core.environment import choice, whole_number


@dataclass(frozen=True)
class Hardware:
    device: str
    dtype: torch.dtype  # of mixed precision; float32 turns it off
    workers: int  # processes that load batches
    at_once: int = 0  # the most pictures in one pass; 0 takes as many as fit

    @classmethod
    def detect(cls) -> "Hardware":
        devices = ["cuda", "cpu"] if torch.cuda.is_available() else ["cpu"]
        device = choice("TAPETUM_DEVICE", devices[0], devices)
        if device == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
            precision, workers = (
                "bfloat16" if native else "float16",
                min(8, torch.get_num_threads()),
            )
        else:
            native = torch.cpu.get_capabilities().get("avx512_bf16")
            precision, workers = "bfloat16" if native else "float32", 0
        precision = choice("TAPETUM_PRECISION", precision, ["float32", "bfloat16", "float16"])
        workers = whole_number("TAPETUM_WORKERS", workers)
        return cls(device, getattr(torch, precision), workers, whole_number("TAPETUM_AT_ONCE", 0))

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device, self.dtype, enabled=self.dtype != torch.float32)
