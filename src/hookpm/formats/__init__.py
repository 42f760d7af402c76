"""The files that hookpm reads and writes. Pure: text and data in, data out."""
