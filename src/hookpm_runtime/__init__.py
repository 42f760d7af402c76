"""Calls hook handlers on every agent host. Standard library only; Python 3.9+."""
