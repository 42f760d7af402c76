"""The manual: its commands run, its files parse, and its links lead somewhere."""

import functools
import json
import re
import shlex
import tomllib
from urllib.parse import unquote, urlsplit

import pytest
import typer
from markdown_it import MarkdownIt

from hookpm.cli.main import app
from hookpm.model import File
from hookpm.packages import cases, hook_toml
from hookpm.packages.settings import value_problem
from hookpm.policy import policy_toml
from hookpm.project import lock, manifest
from hookpm.sources.folder import read_folder
from support.foreign import grouped
from support.lab import shell_package, write
from support.private_etc import PrivateEtc
from support.programs import PROJECT, program
from support.transcripts import past_calls

PACKAGES = PROJECT / "registry-index/packages"
PAGES = [
    path.relative_to(PROJECT).as_posix()
    for pattern in ("*.md", "docs/*.md", "registry-index/packages/*/README.md")
    for path in sorted(PROJECT.glob(pattern))
]
HOOKPM = typer.main.get_command(app)

ONLY_PARSED = {"hookpm serve &"}  # it stays up; tests/serve runs it
ROLLOUT = "docs/teams.md"  # test_rollout.py follows it
EXIT_CODES = {("docs/lint.md", "hookpm lint"): 1}
EXAMPLE_INDEX = "https://hooks.example.com/index"  # stands for the folder `public`
EXAMPLE_GIT = ("https://github.com/", "https://git.example.com/", "git@example.com:")


@functools.cache
def tokens(page):
    return MarkdownIt("js-default").parse((PROJECT / page).read_text("utf-8"))


def blocks(page, language):
    return [token.content for token in tokens(page) if token.info == language]


def inline(page, *kinds):
    return [x for token in tokens(page) for x in token.children or () if x.type in kinds]


def commands(page):
    """The page's hookpm lines, in order and without their comments."""
    prompts = {"sh": "", "console": r"\$ "}
    return [
        re.sub(r"\s+# .*", "", line)
        for token in tokens(page)
        if token.info in prompts
        for line in re.findall(
            rf"^{prompts[token.info]}((?:sudo )?hookpm .*)",
            token.content.replace("\\\n", ""),
            re.MULTILINE,
        )
    ]


# What the reader of each page is taken to have already.


def hook_file(event="preToolUse"):
    return json.dumps({"version": 1, "hooks": {event: [{"type": "command", "bash": "true"}]}})


def community(lab):
    lab.push("github/awesome-copilot.git", {"hooks/session-logger/hooks.json": hook_file()})


def protected(lab):
    lab.hookpm("install", "guard-dangerous")


def existing_hooks(lab):
    community(lab)
    plugin = {"plugins/protect-secrets/hooks.json": hook_file()}
    lab.push("karanb192/claude-code-hooks.git", plugin)
    write(lab.repo / ".github/hooks", {"audit.json": hook_file(), "hooks.json": hook_file()})
    write(lab.home, {".copilot/hooks/mine.json": hook_file()})
    write(lab.repo, {".claude/settings.json": grouped(command="true")})


def registries(lab):
    community(lab)
    lab.push("team/hooks.git", shell_package("team-checks"))
    write(lab.repo / "packages/fmt", shell_package("fmt", "1.2.0"))
    audit = write(lab.repo / "packages/audit", shell_package("audit"))
    lab.hookpm("publish", audit, "--index", "public", "--no-site")
    lab.run(program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", "hooks-key")


def order(lab):
    protected(lab)
    write(lab.repo, {"payload.json": '{"toolName": "bash", "toolArgs": {"command": "ls"}}'})


def denied_call(lab):
    protected(lab)
    hooks = json.loads((lab.repo / ".github/hooks/hookpm.json").read_text())["hooks"]
    call = {"toolName": "bash", "toolArgs": {"command": "git push --force"}}
    lab.run("bash", "-c", hooks["preToolUse"][0]["bash"], stdin=json.dumps(call))


def past_session(lab):
    protected(lab)
    past_calls(lab, "ls", "git push --force")


def lint(lab):
    write(lab.repo, {".github/hooks/guard.json": hook_file("preToolUze")})


def audited(lab):
    protected(lab)
    write(lab.repo, {"policy.toml": '[require]\nguard-dangerous = "*"'})


def committed(lab):
    protected(lab)
    lab.commit()


PREPARE = {
    "docs/trials.md": denied_call,
    "docs/audit.md": audited,
    "docs/ci.md": committed,
    "docs/existing-hooks.md": existing_hooks,
    "docs/hosts.md": protected,
    "docs/lint.md": lint,
    "docs/local.md": protected,
    "docs/order.md": order,
    "docs/publishing.md": registries,
    "docs/registries.md": registries,
    "docs/replay.md": past_session,
    "docs/updating.md": protected,
}


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page) and page != ROLLOUT])
def test_a_pages_commands_run_in_order(lab, page):
    # Nothing can leave the machine: git has only folders, and HTTP a proxy that it refuses.
    lab.env |= {"GIT_ALLOW_PROTOCOL": "file", "ALL_PROXY": "none://", "BROWSER": "true"}
    with (lab.home / ".gitconfig").open("a") as config:
        config.writelines(f"insteadOf = {address}\n" for address in EXAMPLE_GIT)
    PREPARE.get(page, lambda _: None)(lab)
    lines = [line for line in commands(page) if line not in ONLY_PARSED]
    needs_etc = any("sudo " in line or "--policy" in line for line in lines)
    prefix = PrivateEtc(lab).prefix if needs_etc else ()
    for line in lines:
        script = line.removeprefix("sudo ").replace(EXAMPLE_INDEX, "public")
        done = lab.run_in_terminal(*prefix, "bash", "-c", script, code=None)
        said = f"{line}\n{done.stdout}{done.stderr}"
        assert done.returncode == EXIT_CODES.get((page, line), 0), said
        # Of a registry that does not answer, this command only warns.
        assert "registry add" not in line or "warning:" not in done.stderr, said


def parse(line, *, whole=True):
    """Raise where hookpm would print its usage. A line that is not `whole` may lack arguments."""
    words = shlex.split(re.split(r" [<>|&]", line)[0], comments=True)
    command, (name, *arguments) = HOOKPM, words[words.index("hookpm") :]
    while arguments and arguments[0] in getattr(command, "commands", ()):
        name, *arguments = arguments
        command = command.commands[name]
    if hasattr(command, "commands"):
        assert not arguments or arguments[0].startswith("-") or arguments[0].isupper(), line
    if whole:
        command.make_context(name, arguments)
    else:
        known = {"--help"} | {
            flag
            for option in command.get_params(typer.Context(command))
            for flag in (*option.opts, *option.secondary_opts)
        }
        assert {word for word in arguments if re.fullmatch("--[a-z-]+", word)} <= known, line


@pytest.mark.parametrize("line", sorted(ONLY_PARSED))
def test_a_command_that_cannot_be_run_parses(line):
    assert any(line in commands(page) for page in PAGES)
    parse(line)


@pytest.mark.parametrize("page", PAGES)
def test_commands_and_options_in_the_text_exist(page):
    for span in inline(page, "code_inline"):
        if span.content.startswith("hookpm "):
            parse(span.content, whole=False)


def with_subcommands(command):
    yield command
    for name in getattr(command, "commands", ()):
        yield from with_subcommands(command.commands[name])


@pytest.mark.parametrize("name", HOOKPM.commands)
def test_help_has_examples_that_parse(name):
    for command in with_subcommands(HOOKPM.commands[name]):
        examples = re.findall(r"(?:^|\$\()(hookpm [^)\n]*)", command.help, re.MULTILINE)
        assert examples, command.name
        for line in examples:
            parse(line)


def read_toml(text, page):
    """Read an example as the kind of file that its keys show it to be."""
    data, keys = text.encode(), tomllib.loads(text)
    if isinstance(keys.get("package"), list):
        lock.parse(data, page)
    elif "package" in keys:
        modules = {f"{name}.py": File(b"") for name in re.findall(r'handler = "(\w+):', text)}
        hook_toml.read({"hook.toml": File(data), **modules}, page)
    elif "case" in keys:
        cases.read({cases.FILE: File(data)}, built_in("guard-limits"), page)
    elif keys.keys() & {"allow-registries", "require", "ban"}:
        policy_toml.parse(data, page)
    else:
        for name, entry in manifest.parse(data, page).hooks.items():
            for key, value in entry.config.items() if (PACKAGES / name).exists() else ():
                assert value_problem(built_in(name).config[key], value) is None


def built_in(name):
    return hook_toml.read(read_folder(PACKAGES / name), name)


READERS = {"toml": read_toml, "json": lambda text, _: json.loads(text)}
READERS["python"] = lambda text, page: compile(text, page, "exec")


@pytest.mark.parametrize(
    ("page", "language"), [(page, kind) for page in PAGES for kind in READERS if blocks(page, kind)]
)
def test_example_files_parse(page, language):
    for text in blocks(page, language):
        READERS[language](text, page)


def anchors(page):
    """As GitHub makes them of the headings."""
    parts = tokens(page)
    titles = (parts[n + 1].content for n, part in enumerate(parts) if part.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES)
def test_relative_links_and_anchors_resolve(page):
    for link in inline(page, "link_open", "image"):
        url = urlsplit(link.attrs.get("href") or link.attrs["src"])
        if not url.scheme:
            target = (PROJECT / page).parent / unquote(url.path) if url.path else PROJECT / page
            assert target.exists(), url.geturl()
            assert not url.fragment or url.fragment in anchors(target), url.geturl()
