"""Weighs the rules and what the disk shows against the settings, and words the answer."""

from __future__ import annotations

from hookkit.command import readable

from hookpm_runtime import Answer, Event, ask, context, deny

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookkit.command import Command

    from guard_dangerous.disk.findings import Finding
    from guard_dangerous.rule import Rule

# A look at the disk may overrule these.
_SETTLED_BY_DISK = (
    *("git.clean", "git.discard", "git.discard-file", "git.stash-drop", "git.delete-branch"),
    *("git.worktree", "files.home", "files.system"),
)
# The value of an option is hidden if the option is one of these, or has one of these words.
_SECRET_OPTIONS = ("-a", "-p", "-P", "-u", "-H", "--user", "--header")
_SECRET_WORDS = ("pass", "token", "secret", "key", "auth")


class Verdict:
    def __init__(self, event: Event, violations: list[tuple[Rule, Command]]) -> None:
        self._event = event
        # Each objection is a rule, a command, and the files that are at stake.
        self._objections = [(*each, "") for each in violations if self._is_enforced(*each)]
        self._findings: list[Finding] = []

    def is_final(self) -> bool:
        """Return whether the command line is denied whatever is on the disk."""
        return any(
            not self._asks(rule) and not self._may_be_settled(rule, command)
            for rule, command, _ in self._objections
        )

    def look_at_disk(self, commands: list[Command], discards: bool) -> None:
        from guard_dangerous.disk import review

        results = review.review(self._event, commands, discards)
        self._findings = [
            each for each in results.all() if self._is_enforced(each.rule, each.command)
        ]
        losses = [
            (each.rule, each.command, each.lost_ref or review.listed(each.lost, self._event))
            for each in self._findings
            if each.lost or each.lost_ref
        ]
        self._objections = losses + [
            (rule, command, files)
            for rule, command, files in self._objections
            if (rule.id, command) not in results.settled
        ]

    def answer(self) -> Answer | None:
        if denial := self._denial():
            return denial
        notice = self._save()
        if denial := self._denial():
            return denial
        answer = context(" ".join(filter(None, [notice, *(each.note for each in self._findings)])))
        if self._objections:
            rule, command, files = self._objections[0]
            return ask(self._reason(rule, command, files), rule=rule.id) | answer
        return answer or None

    def _denial(self) -> Answer | None:
        for rule, command, files in self._objections:
            if not self._asks(rule):
                reason = self._reason(rule, command, files)
                return deny(
                    f"{reason} If it is really needed, ask the user to run it.", rule=rule.id
                )
        return None

    def _save(self) -> str:
        """Save what the line would destroy, also if the user is asked, and return the notice.

        A file that could pass only with a copy, and has none, becomes an objection.
        """
        needed = [path for each in self._findings for path in each.to_save]
        asked = [path for each in self._findings for path in each.lost]
        if not needed and not asked:
            return ""
        from guard_dangerous.disk import findings, review

        first = next(each for each in self._findings if each.to_save or each.lost)
        paths = needed + asked if review.fits(needed + asked) else needed
        try:
            saved = review.save(self._event, paths, first.command)
            failures = {saved.project.path_of(name): why for name, why in saved.skipped.items()}
            notice = saved.notice() if saved.files else ""
        except OSError as error:
            failures = dict.fromkeys(needed, f"the store is unusable: {error}")
            notice = ""
        for each in self._findings:
            unsaved = [path for path in each.to_save if path in failures]
            rule = each.rule if each.rule is findings.RENAME else findings.NO_COPY
            if unsaved and self._is_enforced(rule, each.command):
                files = f"{review.listed(unsaved, self._event)}; {failures[unsaved[0]]}"
                self._objections.append((rule, each.command, files))
        return notice

    def _reason(self, rule: Rule, command: Command, files: str) -> str:
        subject = f"`{_shown(command)}`"
        if command.launcher:
            subject = f"`{_shown(command.launcher)}` runs {subject}, which"
        elif self._event.kind == "mcp":
            subject = f"In this call to {readable(self._event.tool, 80)}, {subject}"
        why = f"{rule.why}: {files}" if files else rule.why
        advice = rule.advice(command, self._event)
        return f"{subject} {why} (guard-dangerous rule {rule.id}). {advice}"

    def _asks(self, rule: Rule) -> bool:
        return rule.asks or rule.is_listed(self._event.config.get("ask", ()))

    def _may_be_settled(self, rule: Rule, command: Command) -> bool:
        if rule.id not in ("files.home", "files.system"):
            return rule.id in _SETTLED_BY_DISK
        from hookkit.deletes import deletion

        from guard_dangerous.places import Places

        places = Places(self._event)
        return not any(places.is_home_or_root(command.path(word)) for word in deletion(command)[0])

    def _is_enforced(self, rule: Rule, command: Command) -> bool:
        config = self._event.config
        if rule.is_listed(config.get("off", ())):
            return False
        if not config.get("allow"):
            return True
        from guard_dangerous.settings import is_allowed

        return not is_allowed(command, self._event)


def _shown(command: Command) -> str:
    words = [command.name, *_without_secrets(command.args)]
    for operator, path in command.redirects:
        if operator == ">" and not path.startswith("/dev/null"):
            words += [operator, path.removeprefix(f"{command.cwd}/")]
    return readable(" ".join(words).strip(), 120)


def _without_secrets(args: list[str]) -> list[str]:
    """Return the arguments with possible passwords hidden, because denials end up in logs."""
    return [
        "…" if _may_be_secret(arg, previous) else arg for previous, arg in zip(["", *args], args)
    ]


def _may_be_secret(arg: str, previous: str) -> bool:
    if "=" in arg:
        name = arg.partition("=")[0]
    elif arg.startswith("--"):
        return False
    else:
        name = previous if previous.startswith("-") else ""
    if name == "--user" and ":" not in arg:  # Only `--user NAME:PASSWORD` holds a secret.
        return False
    return (
        name in _SECRET_OPTIONS
        or any(word in name.lower() for word in _SECRET_WORDS)
        or (arg.startswith("-p") and len(arg) > 2)  # MySQL takes a password as -pPASSWORD.
        or ("://" in arg and ("@" in arg or "?" in arg))
    )
