"""The history of fakes of Shrivastava et al. (2017), which steadies a discriminator."""

import torch
from torch import Tensor


class Pool:
    def __init__(self, size: int) -> None:
        self.size = size
        self.fakes: list[Tensor] = []

    def exchange(self, fakes: Tensor) -> Tensor:
        """Detach (B, 3, H, W) fakes and, once the pool is full, swap about half for older ones."""
        return torch.stack([self._exchange_one(fake) for fake in fakes.detach()])

    def _exchange_one(self, fake: Tensor) -> Tensor:
        # Store copies: a view would keep its whole batch in memory.
        if len(self.fakes) < self.size:
            self.fakes.append(fake.clone())
            return fake
        if self.size == 0 or torch.rand(()) < 0.5:
            return fake
        index = int(torch.randint(self.size, ()))
        older, self.fakes[index] = self.fakes[index], fake.clone()
        return older.to(fake.device)  # a checkpoint restores the pool on the CPU
