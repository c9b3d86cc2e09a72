"""Settings of the allocator and the garbage collector."""

import ctypes
import gc
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def keep_freed_memory() -> None:
    """glibc returns large tensors to the system after each step, and faults them in again.

    This holds for the whole process, so only our own commands call it.
    """
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 2**30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**28)


@contextmanager
def without_collection() -> Iterator[None]:
    """While a million objects are made, the collector would walk them all again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
