"""`find`, `fd` and `xargs`. What a search finds is written as a glob; `**` is a whole tree."""

from __future__ import annotations

from hookkit.command import DOWNLOAD, ITEM, UNKNOWN, Command, Scope
from hookkit.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookkit.walk import Walk

_XARGS = "-I -J -n -P -L -s -d -E -a -j --max-args --max-procs --delimiter --arg-file --jobs"
_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_NAME_TESTS = ("-name", "-iname", "-path", "-ipath", "-wholename")
_NARROWING = ("-regex", "-iregex", "-empty", "-size", "-newer", "-xtype", "-lname", "-inum")


def follow(command: Command, walk: Walk, scope: Scope) -> str | None:
    inner = walk.child(scope, command.name)
    if command.name == "find":
        return _find(command, walk, inner)
    if command.name.startswith("fd"):
        return _fd(command, walk, inner)
    options = Options(command.args, _XARGS, stop=1)
    words, text = options.operands, command.stdin or UNKNOWN
    command.args = command.args[: len(command.args) - len(words)]
    if ":::" in words:
        words, text = words[: words.index(":::")], ITEM.join(words[words.index(":::") + 1 :])
    if command.name == "parallel" and len(words) == 1:
        words = ["sh", "-c", words[0] if "{}" in words[0] else words[0] + " {}"]
    placeholder = (options.values("-I -J") or ["{}"])[0] or "{}"
    replaces = any(placeholder in word for word in words)
    if ITEM in text or replaces:
        items = [item for item in text.replace("\n", ITEM).split(ITEM) if item]
    else:
        items = text.split()
    if replaces:
        return _run_each(words, placeholder, items, walk, inner)
    return walk.run((words or ["echo"]) + items, inner)


def _run_each(
    words: list[str], placeholder: str, items: list[str], walk: Walk, scope: Scope
) -> str:
    printed = []
    for item in items:
        walk.spend(0, sum(word.count(placeholder) for word in words) * len(item))
        printed.append(walk.run([word.replace(placeholder, item) for word in words], scope))
    return DOWNLOAD if DOWNLOAD in printed else UNKNOWN


def _find(command: Command, walk: Walk, scope: Scope) -> str:
    args = [arg for arg in command.args if arg not in ("-H", "-L", "-P", "-E", "-x")]
    count = next((n for n, arg in enumerate(args) if arg.startswith(("-", "(", "!"))), len(args))
    starts, acted = args[:count] or ["."], False
    tests: list[str] = []
    rest = iter(args[count:])
    for arg in rest:
        if arg in _ACTIONS or arg == "-delete":
            action = ["rm", "-d", "{}"] if arg == "-delete" else []
            while arg != "-delete" and (word := next(rest, ";")) not in (";", "+"):
                action.append(word)
            # Only the tests before an action limit it, and an action is a test for the next.
            _run_each(action, "{}", _found(starts, tests, walk), walk, scope)
            tests += ["-empty"] * (action[:1] in (["grep"], ["test"]))
            acted = True
        else:
            tests.append(arg)
    command.args = starts + tests
    return UNKNOWN if acted else ITEM.join(_found(starts, tests, walk)) + ITEM


def _found(starts: list[str], tests: list[str], walk: Walk) -> list[str]:
    names = _names_found(tests)
    walk.spend(len(tests) + len(starts) * len(names))
    walk.spend(0, sum(map(len, starts)) * len(names) + sum(map(len, names)) * len(starts))
    return [f"{start.rstrip('/')}/{name}" for start in starts for name in names]


def _names_found(tests: list[str]) -> list[str]:
    names: list[str] = []
    narrowed = False
    negated_depth = depth = 0
    for before, test, value in zip(["", *tests], tests, [*tests[1:], ""]):
        negated = before in ("!", "-not")
        if test == "(":
            depth += 1
            negated_depth = negated_depth or depth * negated
        elif test == ")":
            negated_depth *= depth != negated_depth
            depth -= 1
        elif test == "-prune" and value in ("-o", "-or"):
            names, narrowed = [], False
        elif negated or negated_depth:
            continue
        elif test in _NAME_TESTS and value.strip("*./"):
            names.append(value.removeprefix("./").removeprefix("*/").lstrip("/"))
        elif test in _NARROWING or (test, value) in (("-type", "l"), ("-type", "s")):
            narrowed = True
    folders = [name.rpartition("/")[0] for name in names if "/" in name]
    if folders and not {"-o", "-or"} & {*tests}:  # a name counts only below the path
        names = [name if "/" in name else f"{folders[0]}/{name}" for name in names]
    if names and ("-mindepth", "2") in zip(tests, tests[1:]):
        return [f"{UNKNOWN}/{name}" for name in names]
    if names or narrowed:
        return names or [UNKNOWN]
    return ["*" if ("-maxdepth", "1") in zip(tests, tests[1:]) else "**"]


def _fd(command: Command, walk: Walk, scope: Scope) -> str:
    args = command.args
    runs = [arg in ("-x", "-X", "--exec", "--exec-batch") for arg in args]
    end = runs.index(True) if any(runs) else len(args)
    command.args, action = args[:end], args[end + 1 :]
    options = Options(command.args, "-e --extension -t --type -d --max-depth -E --exclude -S")
    pattern, *starts = options.operands or [""]
    name = UNKNOWN if pattern.strip(".*") or options.has("-e --extension -S") else "**"
    found = [f"{start.rstrip('/')}/{name}" for start in starts or ["."]]
    if action:
        return _run_each(action if "{}" in action else [*action, "{}"], "{}", found, walk, scope)
    return ITEM.join(found) + ITEM
