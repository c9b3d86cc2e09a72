"""The processes that share one stage, a device each. Alone, a process is rank 0 of 1."""

import os
from collections.abc import Sequence
from datetime import timedelta
from typing import TypeVar

import torch
from torch import Tensor, distributed

T = TypeVar("T")
MEETING = "TAPETUM_MEETING"  # the variable that says where the ranks meet
PATIENCE = timedelta(hours=2)  # ranks that score or darken may finish far apart


def rank() -> int:
    return _told("RANK", 0)


def count() -> int:
    return _told("WORLD_SIZE", 1)


def join(device: str) -> None:
    """Meet the other ranks. Until then, a process computes as if it were alone."""
    if count() > 1 and not _is_joined():
        backend = "cpu:gloo,cuda:nccl" if device == "cuda" else "gloo"
        meeting = os.environ[MEETING]
        distributed.init_process_group(backend, meeting, PATIENCE, count(), rank())


def leave() -> None:
    if _is_joined():
        distributed.destroy_process_group()


def own_share(items: Sequence[T]) -> Sequence[T]:
    """This rank's stretch of the items. The ranks' stretches follow each other."""
    return items[len(items) * rank() // count() : len(items) * (rank() + 1) // count()]


def gather(value: T) -> list[T]:
    """Every rank's value, in order."""
    if not _is_joined():
        return [value]
    values = [value] * count()
    distributed.all_gather_object(values, value)
    return values


def joined(items: list[T]) -> list[T]:
    """Every rank's items, in order."""
    return [item for each in gather(items) for item in each]


def largest(*numbers: int) -> list[int]:
    """The largest of each number over the ranks. No GPU is waited for."""
    values = torch.tensor(numbers, dtype=torch.long)
    if _is_joined():
        distributed.all_reduce(values, distributed.ReduceOp.MAX)
    return values.tolist()


def average(values: Tensor) -> Tensor:
    """The mean over the ranks, with no gradient."""
    values = values.detach().float()
    if not _is_joined():
        return values
    values = values / count()
    distributed.all_reduce(values)
    return values


def per(total: Tensor, items: Tensor) -> Tensor:
    """A loss's sum over the whole batch's count, given that DDP averages the ranks' gradients."""
    items = average(items)
    return total / torch.where(items > 0, items, 1)


def _told(variable: str, alone: int) -> int:
    """Clusters set PyTorch's variables in jobs of all kinds, so only our launcher's count."""
    return int(os.environ[variable]) if MEETING in os.environ else alone


def _is_joined() -> bool:
    return distributed.is_available() and distributed.is_initialized()
