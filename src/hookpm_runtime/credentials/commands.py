"""Finds passwords in the options of command lines.

The text may be a log or a page that only contains a command, so this does not use the shell parser.
An option whose name says what it is, such as `--password`, is found by hookkit.credentials.names.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..masks import Span

# These match the text between an option and its password.
_JOINED = ""
_NEXT = r"(?:=| {0,8}(?!-))"
_AFTER_USER = r"""[= ]{0,8}["']?[^\s:"']{0,100}:"""
_AFTER_WINDOWS_USER = r"""[= ]{0,8}["']?[^\s%"']{1,100}%"""
_LOGINS = (
    *("docker login", "podman login", "nerdctl login", "buildah login", "skopeo login"),
    *("oras login", "registry login", "crane auth login", "az login", "acr login", "oc login"),
    "cf login",
)
# Each row has the starts of programs' names, their options, and what comes before the password.
_OPTIONS = (
    (("sshpass",), ("-p",), _NEXT),
    ((*_LOGINS, "mongo", "cqlsh", "cypher-shell", "twine upload"), ("-p",), _NEXT),
    (("mysql", "mariadb", "7z", "rar ", "unrar "), ("-p",), _JOINED),
    (("redis-cli", "redis-benchmark", "valkey-cli", "keydb-cli"), ("-a", "--pass"), _NEXT),
    (("redis-server", "valkey-server"), ("--requirepass", "--masterauth"), _NEXT),
    (("sqlcmd", "bcp ", "mosquitto_", "ipmitool", "zip ", "unzip "), ("-P",), _NEXT),
    (("gh secret set",), ("-b", "--body"), _NEXT),
    (("net use",), ("/user:",), r"\S{1,100} (?![/*])"),
    (("ldap",), ("-w",), _NEXT),
    (("ssh-keygen",), ("-N", "-P"), _NEXT),
    (("keytool", "jarsigner"), ("-storepass", "-keypass", "-srcstorepass"), _NEXT),
    (("keytool",), ("-deststorepass",), _NEXT),
    (("openssl ",), ("-pass",), "(?:in|out|word)? pass:"),
    (("openssl enc", "openssl aes"), ("-k",), " "),
    (("security unlock-keychain", "security create-keychain"), ("-p",), _NEXT),
    (("security add-",), ("-w",), _NEXT),
    (("htpasswd",), ("-",), r"(?:[a-zA-Z]{0,4}b[a-zA-Z]{0,4})(?: [^\s;|&]{1,200}){1,4} "),
    (("curl",), ("-",), f"(?:[sSfkLiv]{{0,5}}[uU]|-user|-proxy-user){_AFTER_USER}"),
    (("http ", "https ", "xh "), ("-a", "--auth"), _AFTER_USER),
    (("smbclient", "rpcclient"), ("-U", "--user"), _AFTER_WINDOWS_USER),
    (("lftp",), ("-u",), r""" ["']?[^\s,"']{1,100},"""),
)
# This matches the rest of a command, with its quoted arguments and continued lines.
_ARGUMENTS = r"""(?:[^\n;|&"'\\]+|\\\r?\n|\\.|"[^"\n]*"|'[^'\n]*')*"""
# sshpass's own options end where the command that it runs starts.
_SSHPASS_ARGUMENTS = r"""(?: -v)? {1,8}-p {0,8}(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|\S{0,200})"""
_PASSWORD = (
    r"""(?:\\"([^\n"\\]{1,200})\\"|"([^\n"]{1,200})"|'([^\n']{1,200})'"""
    r"""|((?:[^\s"'`;|&\\]|\\[^\snrt"]|[;&](?=[^\s&])){1,200}))"""
)
# A password may also be piped in, as in `echo ... | docker login --password-stdin`.
_READERS = ("--password-stdin", "sudo -S", "chpasswd")
_PIPED = rf"(?:echo(?: -n)?|printf(?: '?%s'?)?) {_PASSWORD} ?\|[^\n|;]{{0,200}}?"


def option_values(text: str, lower: str, eager: bool) -> Iterator[Span]:
    """Yield the passwords in `text`. `lower` is the same text in lower-case ASCII."""
    for programs, options, link in _OPTIONS:
        if any(f" {option}" in text for option in options):
            option = rf"\s(?:{'|'.join(options)}){link}{_PASSWORD}"
            for program in programs:
                if program in lower:
                    yield from _passwords(text, _arguments(lower, program), option, eager)
    for reader in _READERS:
        if reader in text:
            yield from _passwords(text, [(0, len(text))], _PIPED + reader, eager)
    if " -asplaintext" in lower:
        option = f"(?i)convertto-securestring (?:-string )?(?:-asplaintext |-force )*{_PASSWORD}"
        yield from _passwords(text, [(0, len(text))], option, eager)


def _arguments(lower: str, program: str) -> list[tuple[int, int]]:
    """Return the range of the arguments of each command that runs the program."""
    from .values import compiled

    rest = _SSHPASS_ARGUMENTS if program == "sshpass" else _ARGUMENTS
    # The name starts a word, or follows an escaped line break.
    pattern = rf"{program}(?:(?<![a-z0-9]{program})|(?<=\\n{program})){rest}"
    return [match.span() for match in compiled(pattern).finditer(lower)]


def _passwords(
    text: str, ranges: list[tuple[int, int]], option: str, eager: bool
) -> Iterator[Span]:
    from .values import compiled, is_credential

    for start, end in ranges:
        for match in compiled(option).finditer(text, start, end):
            group = match.lastindex or 0
            value = match[group]
            is_port = ":" in value and not value.strip("0123456789.:")  # `--name mongo -p 80:80`
            if not is_port and is_credential(value, "password", eager, quoted=True):
                yield match.start(group), match.end(group), "password"
