"""Downloads that are run unread. index.py loads this only for a command that runs one."""

from guard_dangerous.rule import Rule

RULES = [
    Rule(
        "installers.piped",
        "is run as a program before anyone has read it",
        "Use a package manager, or save the script to a file, read it, and then run it.",
    )
]
