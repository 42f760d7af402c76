"""The rules. Each module has `RULES`, and is imported only for the programs in index.py."""
