"""One module per agent host: its files and what it can do."""
