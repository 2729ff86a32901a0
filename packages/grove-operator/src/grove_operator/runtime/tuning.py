"""Tunes the garbage collector, the C allocator and the kernel's scheduler for a process that runs for months."""

import ctypes
import gc
import os
import platform
import sys
from contextlib import suppress

# Reference counting frees what a request or a plan allocates. At the collector's default threshold of 700, such
# objects would first be scanned twice, and those that survived would trigger full collections, which scan the caches.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_M_MMAP_THRESHOLD = -3
_LARGE_BLOCK = 128 * 1024


def tune_process() -> None:
    """Applies the settings. Call this once, after the imports and the configuration are loaded."""
    # Modules and schemas are never freed, so the collector need not scan them again.
    gc.collect()
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Each TLS connection has a buffer of 256 KiB. Unless this threshold is fixed, glibc soon takes those from its
    # heap and never gives their pages back, so memory creeps up as connections come and go.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _LARGE_BLOCK)
    _use_batch_scheduling()


def _use_batch_scheduling() -> None:
    """Asks Linux not to preempt another process each time that a reply or a watch event wakes this one.

    On busy cores the operator then handles several replies at a time, with warm processor caches, which may save CPU
    time. The gain in `make bench` is within the noise of other load. The operator's share of the CPU is unchanged, and
    on an idle core it still runs at once.
    """
    if sys.platform == "linux":
        with suppress(OSError):  # A sandboxed container runtime may refuse, and that only costs CPU time.
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
