"""Decode every file once while reading, so that a bad one stops the run before any training."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path
from typing import TypeVar

from tapetum.core.progress import progress
from tapetum.data.pictures import Stored

T = TypeVar("T")


def inspect(paths: Sequence[Path], look: Callable[[Stored], T]) -> list[T]:
    with ThreadPoolExecutor(min(cpu_count() or 1, 8)) as pool:
        return list(progress(pool.map(look, map(Stored, paths)), "reading", total=len(paths)))


def measure(paths: Sequence[Path]) -> list[tuple[int, int]]:
    """Each picture's upright height and width."""
    return inspect(paths, lambda picture: picture.pixels().shape[:2])
