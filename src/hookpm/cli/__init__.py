"""Commands and rendering: the only layer that prints, asks or exits."""
