"""Python's collector and the C allocator, set for a process that runs for months."""

import ctypes
import gc
import platform

# What a request or a plan allocates is freed by reference counting. At the collector's default of 700 it would
# first be walked twice, and its survivors would bring on full collections of the caches.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_M_MMAP_THRESHOLD = -3
_LARGE_BLOCK = 128 * 1024


def tune_memory() -> None:
    """Call once start-up is over."""
    # Modules and schemas live for ever: spare the collector from walking them again and again.
    gc.collect()
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Each TLS connection has a buffer of 256 KiB. Unless this threshold is fixed, glibc soon takes those from its
    # heap and never gives their pages back, so memory creeps up as connections come and go.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _LARGE_BLOCK)
