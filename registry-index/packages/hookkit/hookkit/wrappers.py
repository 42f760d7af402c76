"""Programs that run another command. A wrapper keeps its own arguments; the rest follows it."""

from __future__ import annotations

from hookkit.command import UNKNOWN, Command, Scope
from hookkit.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookkit.walk import Walk

_UV = "--with -w --python -p --project --directory --package --extra --group --env-file --from"
_NPX = "-p --package -w --workspace --prefix -c --call"
_PNPM = "-C --dir -F --filter --package"
_YARN = "--cwd -p --package"

# The words that start a wrapper, and its options that take a value.
_PREFIXES = {
    "sudo": "-u --user -g --group -h --host -p --prompt -C -D --chdir -R -T -U -r -t",
    "doas": "-u -C",
    "pkexec": "--user",
    "gsudo": "-u",
    "env": "-u --unset -C --chdir -S --split-string",
    "exec": "-a",
    "nice": "-n --adjustment",
    "ionice": "-c -n --class --classdata",
    "time": "-f -o --format --output",
    "timeout": "-s --signal -k --kill-after",
    "stdbuf": "-i -o -e",
    "flock": "-w --timeout -E",
    "strace": "-e -o -p -s",
    "sshpass": "-p -f -d -P",
    "caffeinate": "-t -w",
    "systemd-run": "-u --unit -p --property --uid",
    "wsl": "-d --distribution -u --user --cd",
    "dotenv": "-e -f -v -c",
    "env-cmd": "-f -e",
    "npx": _NPX,
    "bunx": _NPX,
    "pnpx": _NPX,
    "uvx": _UV,
    **dict.fromkeys(("command", "builtin", "nohup", "setsid", "busybox", "chroot", "taskset"), ""),
    **dict.fromkeys(("unbuffer", "chronic", "cross-env", "winpty", "noglob", "gosu", "call"), ""),
    **dict.fromkeys(("proxychains", "fakeroot", "corepack", "spring", "su-exec"), ""),
}
# Tools that run a command after one of these subcommands; "" stands for none.
_RUNNERS = {
    "npm": (("exec", "x"), _NPX),
    "pnpm": (("exec", "dlx", ""), _PNPM),
    "yarn": (("exec", "dlx", "run", "workspace", ""), _YARN),
    "bun": (("x", "run", ""), "--cwd --filter"),
    "uv": (("run", "tool"), _UV),
    "conda": (("run",), "-n --name -p --prefix --cwd"),
    "mamba": (("run",), "-n --name -p --prefix"),
    "micromamba": (("run",), "-n --name -p --prefix"),
    "aws-vault": (("exec",), "-d --duration --region"),
    "heroku": (("run",), "-a --app -r --remote"),
    **dict.fromkeys(("bundle", "rbenv", "pyenv", "asdf", "composer", "direnv"), (("exec",), "")),
    **dict.fromkeys(("poetry", "pipenv", "pipx", "pdm", "hatch", "rye"), (("run",), "-C --spec")),
    **dict.fromkeys(("pixi", "devbox", "dotenvx", "railway", "foreman"), (("run",), "-e -f")),
    **dict.fromkeys(("op", "doppler", "infisical"), (("run",), "--env-file --env -c -p")),
    "mise": (("exec", "x"), "-C"),
}
# These take one operand, such as a duration or a profile, before the command.
_ONE_OPERAND = {"timeout", "flock", "chroot", "taskset", "gosu", "su-exec", "aws-vault", "direnv"}

_BY_MODULE = {
    "launchers": "sh bash zsh dash ksh ash fish csh tcsh source . eval trap su runuser watch "
    "pwsh powershell cmd invoke-expression start-process",
    "finders": "xargs parallel find fd fdfind",
    "elsewhere": "ssh docker podman nerdctl docker-compose podman-compose kubectl oc vagrant",
    "interpreters": "python py pypy node nodejs deno bun ruby perl php lua rscript",
}
_MODULES = {name: module for module, names in _BY_MODULE.items() for name in names.split()}


def follow(command: Command, walk: Walk, scope: Scope) -> str | None:
    """Follow what the command starts and return its output, or None if it is no wrapper."""
    name = command.name
    printed: str | None = None
    if module := _MODULES.get(name.rstrip("0123456789.") or name):
        printed = __import__(f"hookkit.{module}", fromlist=["follow"]).follow(command, walk, scope)
    elif name == "git" and command.args[:2] == ["submodule", "foreach"]:
        words = Options(command.args[2:], stop=1).operands
        printed = walk.script(" ".join(words), walk.child(scope, name, "bash"))
    elif "/" in command.program and _is_shell_script(text := command.read(command.program)):
        inner = walk.child(scope, name)
        inner.set_arguments(command.args)
        printed = walk.script(text, inner, command.stdin)
    if printed is None and name in _PREFIXES:
        return _prefix(command, walk, scope)
    if printed is None and name in _RUNNERS:
        return _runner(command, walk, scope)
    return printed


def _is_shell_script(text: str) -> bool:
    return text != UNKNOWN and (not text.startswith("#!") or "sh" in text.partition("\n")[0])


def hand_over(command: Command, words: list[str], walk: Walk, inner: Scope) -> str:
    """Run the words at the end of a wrapper's arguments."""
    command.args = command.args[: len(command.args) - len(words)]
    words = words[1:] if words[:1] == ["--"] else words
    return walk.run(words, inner, command.stdin) if words else UNKNOWN


def _prefix(command: Command, walk: Walk, scope: Scope) -> str | None:
    name = command.name
    skipped = int(name in _ONE_OPERAND)
    options = Options(command.args, _PREFIXES[name], stop=1 + skipped)
    words = options.operands[skipped:]
    if name == "command" and options.has("-v -V"):
        return words[0] if words else ""
    if name == "sudo" and options.has("-l --list -e --edit"):
        return None
    inner = scope if name in ("command", "builtin") else walk.child(scope, name)
    for folder in options.values("--chdir --cd --directory" + " -C" * (name == "env")):
        inner.change_folder(folder)
    start = 0
    for word in words:
        variable, equals, value = word.partition("=")
        if equals and variable.isidentifier():
            inner.variables[variable] = value
        elif word != "-" and (name, word) != ("dotenv", "run"):
            break
        start += 1
    words = words[start:]
    scripts = options.values({"env": "-S", "npx": "-c --call", "flock": "-c"}.get(name, ""))
    stdin = command.stdin
    if name == "sudo" and options.has("-s -i --shell --login") and len(words) < 2:
        scripts, words, stdin = (words, [], stdin) if words else ([stdin], [], "")
    if scripts:
        inner.shell = "bash"
        return walk.script(" ".join(scripts + words), inner, stdin)
    if name == "wsl":
        inner.shell = "bash"
    return hand_over(command, _without_version(words), walk, inner)


def _runner(command: Command, walk: Walk, scope: Scope) -> str | None:
    subcommands, valued = _RUNNERS[command.name]
    before = Options(command.args, valued, stop=1)
    words = before.operands
    if not words or not (words[0] in subcommands or "" in subcommands):
        return None
    inner = walk.child(scope, command.name)
    folders = before.values("-C --dir --cwd --directory")
    if words[0] in subcommands:
        skipped = int(command.name in _ONE_OPERAND or words[0] in ("workspace", "tool"))
        after = Options(words[1:], valued, stop=1 + skipped)
        folders += after.values("--cwd --directory")
        words = after.operands[skipped:]
        if command.name == "uv" and words[:1] == ["-"]:
            return walk.run(["python", *words], inner, command.stdin)
        if command.name == "mise" and "--" in words:
            words = words[words.index("--") :]
    elif words[0] in ("rm", "remove", "add", "install", "patch", "link", "unlink", "test"):
        return None  # the package manager's own subcommand, not the program of that name
    for folder in folders:
        inner.change_folder(folder)
    return hand_over(command, _without_version(words), walk, inner)


def _without_version(words: list[str]) -> list[str]:
    """`npx prisma@latest` runs prisma."""
    if words and (at := words[0].find("@", 1)) > 0 and "/" not in words[0][at:]:
        return [words[0][:at], *words[1:]]
    return words
