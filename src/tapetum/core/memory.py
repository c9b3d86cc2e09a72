"""The C allocator's settings. They hold for the whole process, so only our commands set them."""

import ctypes
import platform
import sys


def keep_freed_memory() -> None:
    """glibc returns large tensors to the system after each step, and faults them in again."""
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 2**30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**28)
