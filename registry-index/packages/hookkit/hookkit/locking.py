"""A lock that works between processes and between threads."""

from hookpm_runtime.locking import FolderLock

__all__ = ["FolderLock"]
