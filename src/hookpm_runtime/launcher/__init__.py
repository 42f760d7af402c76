"""The launcher, which every entry starts, and the text of those entries.

hookpm joins the files of this folder into one, as `template` says, and commits it as
.github/hookpm/launcher. docs/layout.md describes what it does.

The two .regex files select the calls that pass while a guard cannot run, so that the agent can
still read and repair its checkout. They must be valid for grep -E, .NET and Python alike.
"""

# The options of an entry that starts the runtime.
NOT_FOR = "--not-for="  # It names a host that reads the entry too, but has entries of its own.
GUARD = "--guard="  # If any are named, only the loss of these packages holds up a call.
# This ends the id of a guard's second run, which has the settings of a report-only preset.
TRIAL_SUFFIX = ".trial"

# Policy hooks clear these variables, with which a user could make them run a file of the user's.
_LOADERS = "BASH_ENV ENV PYTHONPATH PYTHONHOME PYTHONPYCACHEPREFIX NODE_OPTIONS NODE_PATH"
POLICY_ENV = {
    **dict.fromkeys([*_LOADERS.split(), "LD_PRELOAD", "LD_LIBRARY_PATH"], ""),
    "PYTHONNOUSERSITE": "1",
}
