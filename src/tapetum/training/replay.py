"""CUDA graphs. One pass can be thousands of small kernels, which Python launches too slowly."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Generic, TypeVar

import torch
from torch import Tensor

from tapetum.core.batch import Batch

MOST_GRAPHS = 32
MOST_MEMORY = 0.4  # of the device's, as graphs keep theirs apart from that of other steps

T = TypeVar("T")


class Replay(Generic[T]):
    """Calls `work`, records it when a batch's shapes come up again, and from then on replays it."""

    def __init__(self, work: Callable[[Batch], T]) -> None:
        """`work` must never wait for the device, and must leave gradients where they lie.

        Its result holds only until the next call.
        """
        self.work, self.pool = work, torch.cuda.graph_pool_handle()
        self.seen: Counter[object] = Counter()
        self.graphs: dict[object, tuple[torch.cuda.CUDAGraph, Batch, T]] = {}

    def __call__(self, batch: Batch) -> T:
        batch = _rounded(batch)
        shapes = tuple(tensor.shape for tensor in batch.tensors())
        self.seen[shapes] += 1
        if self.seen[shapes] == 2 and self._has_room():
            graph, inputs = torch.cuda.CUDAGraph(), batch.map(Tensor.clone)
            with torch.cuda.graph(graph, self.pool, capture_error_mode="thread_local"):
                self.graphs[shapes] = graph, inputs, self.work(inputs)
        if shapes not in self.graphs:
            return self.work(batch)
        graph, inputs, result = self.graphs[shapes]
        for recorded, tensor in zip(inputs.tensors(), batch.tensors(), strict=True):
            recorded.copy_(tensor)
        graph.replay()
        return result

    def _has_room(self) -> bool:
        share = torch.cuda.max_memory_allocated() / torch.cuda.mem_get_info()[1]
        return len(self.graphs) < MOST_GRAPHS and share < MOST_MEMORY


def _rounded(batch: Batch) -> Batch:
    """Pad the objects to one of a few counts, so that shapes do come up again."""
    if not batch.objects:
        return batch
    rows, pixels = 64, 2**23
    while rows < len(batch.objects.boxes) or pixels < len(batch.objects.pixels):
        rows, pixels = 4 * rows, 2 * pixels
    return replace(batch, objects=batch.objects.padded(rows, pixels))
