"""Deletes and overwrites, judged by where they land."""

from __future__ import annotations

from hookkit.command import ITEM, UNSET, Command, is_known
from hookkit.options import Options, Parameters, word_list

from guard_dangerous.index import DEPENDED_ON
from guard_dangerous.places import Places
from guard_dangerous.rule import Rule, names_scratch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from hookpm_runtime import Event

_RSYNC = "-e --rsh --exclude --include --filter -f --exclude-from --files-from --chmod --port"
_LITTER = word_list(
    ".pyc .pyo .log .tmp .temp .bak .old .orig .rej .swp .swo .o .class .lock .pid ~"
)


def deleted(command: Command) -> tuple[list[str], bool]:
    """The arguments that a command deletes, and whether it goes into folders."""
    name, args = command.name, command.args
    if name == "remove-item" and "/s" not in args:
        return _removed_items(command)
    if name == "[io.directory]::delete":
        return args[:1], "$true" in args
    if name == ".delete":
        return command.stdin.split(ITEM), "$true" in args
    if name in ("rd", "rmdir", "del", "erase", "remove-item") and command.shell != "bash":
        switches = [arg for arg in args if arg.startswith("/") and arg[2:3] in "/:"]
        return [arg for arg in args if arg not in switches[:9]], "/s" in "".join(switches).lower()
    if name == "robocopy":
        lowered = [arg.lower() for arg in args]
        return args[1:2] * (bool({"/mir", "/purge"} & {*lowered}) and "/l" not in lowered), True
    if name == "rsync":
        options = Options(args, _RSYNC)
        deletes = any(option.startswith("--del") for option, _ in options.given)
        if not deletes or options.has("-n") or len(options.operands) < 2:
            return [], False
        *sources, target = options.operands
        copies_contents = any(source.endswith(("/", ".")) for source in sources)
        target = "/" if target[2:].endswith(":/") else target  # all of another machine
        return [target] * (copies_contents and ":" not in target[2:]), True
    options = Options(args, "-n -s" if name == "shred" else "")
    if name == "mv" and options.operands[-1:] == ["/dev/null"]:
        return options.operands[:-1], True
    if name in ("rm", "unlink", "shred", "srm", "rimraf", "del-cli"):
        return options.operands, name in ("rimraf", "del-cli") or options.has("-r -R --recursive")
    return [], False


def _removed_items(command: Command) -> tuple[list[str], bool]:
    valued = "-path -literalpath -lp -filter -include -exclude"
    given = Parameters(command.args, valued, "-recurse -force -rf -fr")
    paths = given.values("-path -literalpath -lp") + given.operands or command.stdin.split(ITEM)
    if names := given.values("-filter -include"):
        paths = [f"{path.rstrip('*') or '.'}/{name}" for path in paths for name in names[:20]]
    return paths, given.has("-recurse -rf -fr")


def _destroys(place: str) -> Callable[[Command, Event], bool]:
    def test(command: Command, event: Event) -> bool:
        words, recursive = deleted(command)
        places = Places(event)
        return any(places.harm(command.path(word), recursive) == place for word in words if word)

    return test


def _sweeps_outside(command: Command, event: Event) -> bool:
    """`find ~ -name '*.jpg' -delete` reaches every folder, where `rm ~/*.jpg` does not."""
    places = Places(event)
    for word in deleted(command)[0] if "find" in command.via else ():
        folder, _, name = command.path(word).rpartition("/")
        is_wide = places.is_home_or_top(folder) or places.harm(f"{folder}/*", True) == "home"
        if is_wide and name.startswith("*.") and not name.endswith(_LITTER):
            return True
    return False


def _deletes_state(command: Command, event: Event) -> bool:
    paths = map(command.path, deleted(command)[0])
    return any(
        path.rstrip("*").endswith(".tfstate")
        and "/.terraform/" not in path  # which only points at a backend
        and not (names_scratch(*path.split("/")[-3:]) or Places(event).is_scratch(path))
        for path in paths
    )


def _trusts_a_variable(command: Command, event: Event) -> bool:
    words, recursive = deleted(command)
    emptied = [word.replace(UNSET, "") for word in words if UNSET in word and word != UNSET]
    places = Places(event)
    return recursive and any(places.is_home_or_top(command.path(word)) for word in emptied if word)


def _packed_away(command: Command) -> list[str]:
    """What an archiver or rsync removes once it has copied it."""
    args = command.args
    if command.name == "zip":
        options = Options(args[: args.index("-x")] if "-x" in args else args, "-b -n -P")
        return options.operands[1:] * (options.has("-r") and not options.has("-i"))
    if command.name == "rsync":
        options = Options(args, _RSYNC)
        return options.operands[:-1] * (not options.has("-n --include --files-from"))
    if not args[0].startswith("-"):  # tar czf ARCHIVE
        args = args[1 + ("f" in args[0]) :]
    options = Options(args, "-f --file -C --directory --exclude -X -T")
    folder = "".join(f"{name}/" for name in options.values("-C --directory")[-1:])
    return [word if word.startswith("/") else folder + word for word in options.operands]


def _empties_after_copying(command: Command, event: Event) -> bool:
    places = Places(event)
    return any(
        _is_vital(path, places) or places.harm(path, True) in ("project", "git-folder")
        for path in map(command.path, _packed_away(command))
    )


def _is_vital(path: str, places: Places) -> bool:
    return places.is_home_or_top(path) or path in ("/etc", "/usr", "/bin", "/lib", "/var", "/home")


def _moves_system(command: Command, event: Event) -> bool:
    places = Places(event)
    *sources, target = map(command.path, Options(command.args, "-t").operands or ["."])
    thrown_away = places.is_scratch(f"{target}/*")
    return any(
        _is_vital(path, places)
        or (
            thrown_away and "*" not in path and places.harm(path, True) in ("project", "git-folder")
        )
        for path in sources
    )


def _changes_system_rights(command: Command, event: Event) -> bool:
    places = Places(event)
    mode, *words = Options(command.args).operands or [""]
    for path in map(command.path, words):
        if places.is_home_or_top(path) and (command.name == "chmod" or path in ("/", "/*")):
            return command.name != "chmod" or mode.isdigit() or path in ("/", "/*")
        if path.rstrip("/*") in ("/etc", "/usr", "/bin", "/lib", "/var", "/home", "/usr/bin"):
            return True
    return False


def _overwrites(command: Command, event: Event) -> bool:
    paths = [path for operator, path in command.redirects if operator == ">"]
    if command.name in ("tee", "truncate"):
        options = Options(command.args, "-s --size")
        paths += [] if options.has("-a --append") else map(command.path, options.operands)
    elif command.name == "cp" and command.args[:1] == ["/dev/null"]:
        paths += map(command.path, command.args[1:])
    places = Places(event)
    return any(path.endswith(DEPENDED_ON) and places.harm(path, False) for path in paths)


_NAME_IT = "Delete only the files or subfolders that you mean, by name."
RULES = [
    Rule(
        "files.system",
        "deletes a system folder, or data outside the project",
        "Keep deletes inside the project or a temporary folder; remove software with its package "
        "manager.",
        test=_destroys("system"),
    ),
    Rule(
        "files.home",
        "deletes the user's home folder, or personal files in it",
        _NAME_IT,
        test=_destroys("home"),
    ),
    Rule(
        "files.home",
        "deletes files of that type from every folder below, outside the project",
        _NAME_IT,
        test=_sweeps_outside,
    ),
    Rule(
        "infrastructure.state",
        "deletes the only record of what is deployed",
        "Leave the state file, or move it to a backend with `terraform init -migrate-state`.",
        test=_deletes_state,
    ),
    Rule(
        "files.project",
        "deletes the whole project, with its uncommitted work",
        _NAME_IT,
        test=_destroys("project"),
    ),
    Rule(
        "files.git-folder",
        "deletes the repository's history, with unpushed commits and stashes",
        "Repair the repository with git commands, or clone it again into another folder.",
        test=_destroys("git-folder"),
    ),
    Rule(
        "files.unset-variable",
        "deletes the whole disk or home folder if its variable is empty",
        "Write the path out, or use ${NAME:?} so that the shell stops on an empty value.",
        test=_trusts_a_variable,
    ),
    Rule(
        "files.move",
        "moves a folder that the system, the user or the project depends on",
        "Copy what you need.",
        "mv",
        test=_moves_system,
    ),
    Rule(
        "files.move",
        "removes the project, home or a system folder once it is copied",
        "Make the copy without that option.",
        "tar --remove-files",
        "zip -m|--move",
        "rsync --remove-source-files",
        test=_empties_after_copying,
    ),
    Rule(
        "files.permissions",
        "changes the rights of a whole system or home folder, which cannot be undone",
        "Change only the file that is in the way.",
        "chmod|chown|chgrp -R|--recursive",
        test=_changes_system_rights,
    ),
    Rule(
        "files.overwrite",
        "replaces all of a file that the user, the system or git depends on",
        "Append with `>>`, or edit the lines that must change.",
        test=_overwrites,
    ),
    Rule(
        "files.account",
        "deletes a user's home folder or all their scheduled jobs",
        "Remove only the entry that you mean.",
        "crontab -r",
        "userdel -r|--remove",
        "deluser --remove-home|--remove-all-files",
    ),
    Rule(
        "files.account",
        "replaces all of the user's scheduled jobs",
        "Keep the others: `(crontab -l; echo ...) | crontab -`.",
        "crontab !-l",
        test=lambda command, event: bool(command.stdin) and is_known(command.stdin),
    ),
]
