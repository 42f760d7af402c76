"""Finds credentials in text. The detectors are the runtime's, which masks its history with them."""

from hookpm_runtime.credentials import LONGEST, find, mask

__all__ = ["LONGEST", "find", "mask"]
