"""Work on many files at once. Threads suffice, as the codecs release the interpreter's lock."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import cv2

from tapetum.core.progress import progress

T = TypeVar("T")
U = TypeVar("U")
THREADS = min(cv2.getNumberOfCPUs(), 8)


def in_parallel(work: Callable[[T], U], items: Sequence[T], label: str) -> list[U]:
    with ThreadPoolExecutor(THREADS) as pool:
        return list(progress(pool.map(work, items), label, total=len(items)))
