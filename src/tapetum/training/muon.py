"""Muon (Jordan et al., 2024): a weight matrix moves along its momentum, made orthogonal.

Rare directions then learn as fast as common ones, which shortens a short run most.
"""

from collections import defaultdict
from operator import itemgetter
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
SIZE = 0.45  # of a step's root mean square, in rates: about twice AdamW's
QUINTIC, ROUNDS = (3.4445, -4.775, 2.0315), 3  # the usual five cost a CPU a quarter of its step
NARROWEST = 40  # narrower layers, such as the logits of a few classes, stay with AdamW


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
        for group in filter(itemgetter("matrices"), groups):
            by_shape = defaultdict(list)
            for weights in group["params"]:
                if weights.grad is not None:
                    by_shape[weights.shape].append(weights)
            for alike in by_shape.values():
                for weights, direction in zip(alike, self._directions(alike), strict=True):
                    weights.mul_(1 - group["lr"] * group["weight_decay"])
                    weights.sub_(direction, alpha=group["lr"] * SIZE)

    def _directions(self, alike: list[Tensor]) -> Tensor:
        """For N weights of one shape, (N, *shape) steps with a root mean square near 1."""
        stack = torch.stack([self._momentum(each).movedim(1, -1) for each in alike])  # as they lie
        matrices = orthogonalised(stack.flatten(2))
        return (max(matrices.shape[1:]) ** 0.5 * matrices).reshape(stack.shape).movedim(-1, 2)

    def _momentum(self, weights: Any) -> Tensor:
        """Nesterov's, which looks a step ahead."""
        state = self.state[weights]
        if not state:  # AdamW loads no state without a step
            state |= {"step": torch.zeros(()), "momentum": torch.zeros_like(weights)}
        state["momentum"].lerp_(weights.grad, 1 - MOMENTUM)
        return weights.grad.lerp(state["momentum"], MOMENTUM).to(self.dtype)


def orthogonalised(matrices: Tensor) -> Tensor:
    """Map each U S V' of (N, rows, columns) to about U V', by Newton and Schulz's iteration.

    Singular values down to a twentieth of the largest end near 1. Far smaller ones grow 40-fold.
    """
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    a, b, c = QUINTIC
    x = matrices / _norms(matrices)
    gram = x @ x.mT
    bound = _norms(gram)  # a tighter one, on the largest singular value's square
    x, gram = x / bound.sqrt(), gram / bound
    for done in range(ROUNDS):
        gram = x @ x.mT if done else gram
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), x, beta=a)
    return x


def _norms(matrices: Tensor) -> Tensor:
    return torch.linalg.matrix_norm(matrices, keepdim=True).clamp(min=1e-12)
