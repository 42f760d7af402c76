"""Choose one version of each package so that every dependency range is met. It does no I/O."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, cast

from hookpm.errors import Hint, HookpmError
from hookpm.model import BUILTIN, Lock, Release
from hookpm.packages.versions import parse_range, parse_version, satisfies

CONFLICT = "conflict"  # The code of the error for ranges that no choice of versions meets.
MAX_ROUNDS = 50_000
# Each git tag takes a fetch to check. After this many in a row lack a package, the older tags are
# taken to be from before it was added.
MAX_ABSENT = 8


class Constraint(NamedTuple):
    """A version range for a package, and the release that requires it."""

    name: str
    range: str
    parent: Release | None = None  # None if the manifest requires it.


class Rejection(NamedTuple):
    """Why a release that is in range may not be chosen."""

    code: Literal["banned", "yanked", "pre-release", "cooldown"]
    description: str


class CandidateSource(Protocol):
    """What the resolver needs to know about releases. `CandidateFinder` implements it."""

    def candidates(self, name: str, parent: Release | None) -> Iterable[Release]:
        """Return every release of a package, newest first."""

    def exists(self, release: Release) -> bool:
        """Return false for a repository's tag at which the package is absent. This may fetch."""

    def dependencies(self, release: Release) -> Mapping[str, str]: ...

    def published(self, release: Release) -> float | None: ...


@dataclass(frozen=True)
class SelectionRules:
    """What limits the choice of a version, apart from the ranges."""

    locked: Lock  # A locked release may be chosen even if it is yanked or too new.
    pinned: frozenset[str] = frozenset()  # These must keep their locked version.
    preferred: frozenset[str] = frozenset()  # These keep their locked version unless it conflicts.
    leaving: frozenset[str] = frozenset()  # These must leave their yanked locked version.
    find_ban: Callable[[str, str], str | None] = lambda name, version: None
    published_before: float | None = None  # The cooldown, as a Unix time.


def resolve(
    wanted: Mapping[str, str], source: CandidateSource, rules: SelectionRules
) -> dict[str, Release]:
    """Return a release of each wanted package and of each dependency. Raises on a conflict.

    Each package first gets its best version. Only the packages whose choices conflict go to
    resolvelib, which takes quadratic time in their number, and exponential time in a conflict.
    """
    provider = _Provider(source, rules)
    conflicting: set[str] = set()
    while True:
        constraints = [Constraint(name, wanted[name]) for name in sorted(conflicting)]
        chosen = _backtrack(constraints, provider) if constraints else {}
        if not (more := _choose_greedily(chosen, wanted, provider)):
            return chosen
        conflicting |= more


def _choose_greedily(
    chosen: dict[str, Release], wanted: Mapping[str, str], provider: "_Provider"
) -> set[str]:
    """Add each package's best version to `chosen`, stopping at the first conflict.

    Returns the wanted packages that led to the conflict, or an empty set if there was none.
    """
    chosen_for: dict[str, str] = {}
    for root in wanted:
        pending = [Constraint(root, wanted[root])]
        while pending:
            constraint = pending.pop()
            if constraint.name not in chosen:
                constraints = [constraint]
                if constraint.name in wanted:
                    constraints.insert(0, Constraint(constraint.name, wanted[constraint.name]))
                first = next(provider.matches(constraints), None)
                if first is None:
                    return {root, constraint.name} & wanted.keys()
                chosen[constraint.name] = first
                chosen_for[constraint.name] = root
                pending += provider.get_dependencies(first)
            elif not satisfies(chosen[constraint.name].version, constraint.range):
                return {root, chosen_for.get(constraint.name, root)}
    return set()


def _backtrack(constraints: Sequence[Constraint], provider: "_Provider") -> dict[str, Release]:
    import resolvelib

    resolution: Any = resolvelib.resolvers.Resolution(
        cast(Any, provider), resolvelib.BaseReporter()
    )
    # Optimistic backjumping can skip the only solution. There is no public switch for it, so
    # pyproject.toml limits resolvelib to releases that have this attribute.
    resolution._optimistic_backjumping_ratio = 0
    try:
        return dict(resolution.resolve(constraints, MAX_ROUNDS).mapping)
    except resolvelib.ResolutionImpossible as error:
        causes = [cause.requirement for cause in error.causes]
        raise _conflict_error(causes, provider.source, provider.rules) from None
    except resolvelib.ResolutionTooDeep:
        names = ", ".join(constraint.name for constraint in constraints)
        raise HookpmError(
            f"Could not find compatible versions of {names} in {MAX_ROUNDS:,} steps.",
            "Narrow their version ranges in hookpm.toml.",
        ) from None


def rejection_reason(
    release: Release, ranges: Iterable[str], source: CandidateSource, rules: SelectionRules
) -> Rejection | None:
    """Return why the rules exclude a release, or None if they allow it."""
    if release == rules.locked.get(release.name):
        return Rejection("yanked", "yanked") if release.name in rules.leaving else None
    if rule := rules.find_ban(release.name, release.version):
        return Rejection("banned", f"banned by {rule}")
    if release.yanked:
        return Rejection("yanked", release.yank_note)
    version = parse_version(release.version)
    is_prerelease = version and version.is_prerelease and not release.source.path
    if is_prerelease and not any(parse_range(text).prereleases for text in ranges):
        return Rejection("pre-release", "a pre-release")
    # Built-in releases are exempt from the cooldown, because they come with hookpm itself.
    if rules.published_before is None or release.source.registry == BUILTIN:
        return None
    if (source.published(release) or 0) > rules.published_before:
        return Rejection("cooldown", "newer than the cooldown allows")
    return None


class _Provider:
    """Implements resolvelib's provider interface.

    It does not subclass AbstractProvider, so that most installs need not import resolvelib.
    """

    def __init__(self, source: CandidateSource, rules: SelectionRules) -> None:
        self.source = source
        self.rules = rules

    def identify(self, requirement_or_candidate: Constraint | Release) -> str:
        return requirement_or_candidate.name

    def narrow_requirement_selection(self, identifiers: Iterable[str], **_: Any) -> Iterable[str]:
        return identifiers

    def get_preference(self, identifier: str, *_: Any, **state: Any) -> tuple[bool, str]:
        # False sorts first, so the packages that caused the last backtrack are decided first.
        causes = {cause.requirement.name for cause in state["backtrack_causes"]}
        return identifier not in causes, identifier

    def find_matches(
        self,
        identifier: str,
        requirements: Mapping[str, Iterator[Constraint]],
        incompatibilities: Mapping[str, Iterator[Release]],
    ) -> Callable[[], Iterator[Release]]:
        constraints = list(requirements[identifier])
        excluded = {release.version for release in incompatibilities[identifier]}
        return lambda: (
            release for release in self.matches(constraints) if release.version not in excluded
        )

    def matches(self, constraints: Sequence[Constraint]) -> Iterator[Release]:
        """Yield the allowed releases that meet all constraints on one package, best first."""
        ranges = [constraint.range for constraint in constraints]
        absent = 0
        for release in self._candidates(constraints[0]):
            in_range = all(satisfies(release.version, text) for text in ranges)
            if not in_range or rejection_reason(release, ranges, self.source, self.rules):
                continue
            if self.source.exists(release):
                absent = 0
                yield release
            else:
                absent += 1
                if absent == MAX_ABSENT:
                    return

    def _candidates(self, constraint: Constraint) -> Iterator[Release]:
        """Yield releases lazily, so that no registry is contacted if the locked version fits."""
        if constraint.name in self.rules.pinned or constraint.name in self.rules.preferred:
            yield self.rules.locked[constraint.name]
        if constraint.name not in self.rules.pinned:
            yield from self.source.candidates(constraint.name, constraint.parent)

    def is_satisfied_by(self, requirement: Constraint, candidate: Release) -> bool:
        return satisfies(candidate.version, requirement.range)

    def get_dependencies(self, candidate: Release) -> list[Constraint]:
        # Each candidate also requires its own exact version. This makes resolvelib backtrack, where
        # it would otherwise replace the candidate in place, which can miss a solution.
        constraints = {
            **self.source.dependencies(candidate),
            candidate.name: f"==={candidate.version}",
        }
        return [Constraint(*item, candidate) for item in constraints.items()]


def _conflict_error(
    constraints: Sequence[Constraint], source: CandidateSource, rules: SelectionRules
) -> HookpmError:
    """Return an error that says who requires what, and why the versions in range were rejected."""
    name = constraints[0].name
    # The constraints that `get_dependencies` adds to pin a candidate would only confuse the user.
    declared = [c for c in constraints if not c.parent or c.parent.name != c.name]
    constraints = declared or constraints
    requirements = "; ".join(sorted(set(map(_describe, constraints))))
    message = f"Cannot resolve {name}: {requirements}"
    ranges = [c.range for c in constraints if c.name == name]
    parents = {c.parent.name for c in constraints if c.parent}

    rejected: list[tuple[str, Rejection]] = []
    if name in rules.pinned:
        message += f"; {name} is locked at {rules.locked[name].version}"
    else:
        releases = list(source.candidates(name, constraints[0].parent))
        for release in releases:
            in_range = all(satisfies(release.version, text) for text in ranges)
            if in_range and (reason := rejection_reason(release, ranges, source, rules)):
                rejected.append((release.version, reason))
        for version, reason in rejected[:3]:
            message += f"; {version} is {reason.description}"
        if not rejected:
            versions = ", ".join(r.version for r in releases[:8] if _may_exist(r, source))
            message += f"; available versions: {versions or 'none'}"

    hint: str | Hint
    if blocking := " ".join(sorted(rules.pinned & {name, *parents})):
        hint = Hint("To update the locked versions first, run", f"update {blocking}")
    elif parents:
        hint = f"Choose other versions of {', '.join(sorted(parents))}, or uninstall one of them."
    elif any(reason.code == "cooldown" for _, reason in rejected):
        hint = f"Wait, choose an older version of {name}, or shorten the cooldown in hookpm.toml."
    else:
        hint = f"Request another version of {name}."
    return HookpmError(f"{message}.", hint, code=CONFLICT)


def _may_exist(release: Release, source: CandidateSource) -> bool:
    """Return whether to list a release in an error, which a failed fetch must not replace."""
    try:
        return source.exists(release)
    except HookpmError:
        return True


def _describe(constraint: Constraint) -> str:
    parent = constraint.parent
    required_by = f"{parent.name} {parent.version}" if parent else "hookpm.toml"
    return f"{required_by} requires {constraint.name} {constraint.range}"
