"""Presets for tests: a small guard to configure, and packages that configure it."""

import textwrap

from support.lab import HOOKPM, write

WORDS = {
    "hook.toml": """
        [package]
        name = "words"
        version = "1.0.0"

        [config.banned]
        default = ["default-word"]
        [config.mode]
        default = "deny"
        choices = ["deny", "ask"]
        [config.limit]
        default = 3
        [config.labels]
        default = {}
        [config.rules]
        default = []
        items.keys = { id = {}, match = { required = true } }

        [[hooks]]
        id = "check"
        event = "preToolUse"
        stage = "guard"
        handler = "words:check"

        [[hooks]]
        id = "second"
        event = "preToolUse"
        stage = "guard"
        handler = "words:second"
    """,
    "words.py": """
        from hookpm_runtime import deny

        def check(event):
            for word in event.config["banned"]:
                if word in event.command:
                    return deny(f"{word} is banned")

        def second(event):
            if "second-word" in event.command:
                return deny("second-word is banned")
    """,
}


def preset(name, dependencies, version="1.0.0"):
    head = f'[package]\nname = "{name}"\nversion = "{version}"\n'
    return {"hook.toml": head + textwrap.dedent(dependencies)}


def install(lab, *flags, code=0, **packages):
    """Write each package under tools/, and install them together."""
    for name, files in packages.items():
        write(lab.repo / "tools" / name, files)
    return lab.hookpm("install", *(f"./tools/{n}" for n in packages), "--yes", *flags, code=code)


def decision(lab, command, host="copilot"):
    return lab.json("run", "preToolUse", "--command", command, "--host", host)["outcome"][
        "decision"
    ]


def as_user(lab, *args, code=0, env=None, prefix=()):
    """Run hookpm with a terminal on stdin, and return all that it prints."""
    done = lab.run_in_terminal(*prefix, *HOOKPM, *args, typed="", env=env, code=code)
    return done.stdout + done.stderr
