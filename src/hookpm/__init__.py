"""A package manager for coding-agent hooks."""
