"""Decode every file once while reading, so that a bad one stops the run before any training."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from tapetum.core.progress import progress
from tapetum.data.pictures import Stored

T = TypeVar("T")
U = TypeVar("U")
MOST_THREADS = 8


def in_parallel(work: Callable[[T], U], items: Sequence[T], label: str) -> list[U]:
    """Threads suffice, as the codecs release the interpreter's lock."""
    with ThreadPoolExecutor(min(cv2.getNumberOfCPUs(), MOST_THREADS)) as pool:
        return list(progress(pool.map(work, items), label, total=len(items)))


def inspect(paths: Sequence[Path], look: Callable[[Stored], T]) -> list[T]:
    return in_parallel(look, list(map(Stored, paths)), "reading")


def measure(paths: Sequence[Path]) -> list[tuple[int, int]]:
    """Each picture's upright height and width."""
    return inspect(paths, lambda picture: picture.pixels().shape[:2])


def size_and_values(mask: Stored) -> tuple[tuple[int, int], list[int]]:
    values = mask.values()
    return values.shape, np.bincount(values.ravel()).nonzero()[0].tolist()
