"""Muon (Jordan et al., 2024): a weight matrix moves along its momentum, made orthogonal.

Rare directions then learn as fast as common ones, which shortens a short run most.
"""

from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
SIZE = 0.45  # of a step's root mean square, in rates: about twice AdamW's
QUINTIC, ROUNDS = (3.4445, -4.775, 2.0315), 3  # the usual five cost a CPU a quarter of its step
NARROWEST = 40  # stems, depthwise kernels and predictors are narrower, and suit AdamW


def suits_muon(weights: Tensor) -> bool:
    return weights.ndim > 1 and min(weights.flatten(1).shape) >= NARROWEST


class Muon(torch.optim.AdamW):
    """AdamW steps the groups that are not marked `matrices`."""

    def __init__(self, groups: list[dict[str, Any]], dtype: torch.dtype, **adamw: Any) -> None:
        """timm's and PyTorch's own always compute in bfloat16, which many processors lack."""
        super().__init__(groups, **adamw)
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        groups = self.param_groups
        self.param_groups = [group for group in groups if not group["matrices"]]
        super().step()
        self.param_groups = groups
        for group in groups:
            for weights in group["params"]:
                if group["matrices"] and weights.grad is not None:
                    weights.mul_(1 - group["lr"] * group["weight_decay"])
                    weights.sub_(self._direction(weights), alpha=group["lr"] * SIZE)

    def _direction(self, weights: Any) -> Tensor:
        """Nesterov's momentum, orthogonal, with a root mean square near 1."""
        state = self.state[weights]
        if not state:  # AdamW loads no state without a step
            state |= {"step": torch.zeros(()), "momentum": torch.zeros_like(weights)}
        ahead = weights.grad.lerp(state["momentum"].lerp_(weights.grad, 1 - MOMENTUM), MOMENTUM)
        ahead = ahead.movedim(1, -1)  # channels last, as they lie
        matrix = orthogonalised(ahead.flatten(1).to(self.dtype))
        return (max(matrix.shape) ** 0.5 * matrix).reshape(ahead.shape).movedim(-1, 1)


def orthogonalised(matrix: Tensor) -> Tensor:
    """Map U S V' to about U V', by Newton and Schulz's iteration.

    Singular values down to a fiftieth of the largest end near 1. Smaller ones grow 40-fold.
    """
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    a, b, c = QUINTIC
    x = matrix / matrix.norm().clamp(min=1e-12)
    gram = x @ x.T
    bound = gram.norm().clamp(min=1e-12)  # a tighter one, on the largest singular value's square
    x, gram = x / bound.sqrt(), gram / bound
    for done in range(ROUNDS):
        gram = x @ x.T if done else gram
        x = x.addmm(gram.addmm(gram, gram, beta=b, alpha=c), x, beta=a)
    return x
