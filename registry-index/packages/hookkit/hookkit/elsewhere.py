"""Commands that run on another machine or in a container."""

from __future__ import annotations

from hookkit.command import UNKNOWN, Command, Scope
from hookkit.options import KUBECTL_VALUED, Options
from hookkit.paths import resolve
from hookkit.wrappers import hand_over

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookkit.walk import Walk

_SSH = "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w -B"
_DOCKER = "-H --host -c --context --config -l --log-level -n --namespace"
_COMPOSE = "-f --file -p --project-name --profile --env-file --project-directory --progress"
_RUN = (
    "-e --env --env-file -u --user -w --workdir -v --volume --mount -p --publish --name --network "
    "--net --entrypoint --platform -l --label -m --memory --cpus -h --hostname --add-host --link "
    "--restart --cap-add --cap-drop --device --gpus --pull --shm-size --tmpfs --ulimit --index "
    "--volumes-from --security-opt --dns --ipc --pid --group-add --log-driver --log-opt --expose"
)


def follow(command: Command, walk: Walk, scope: Scope) -> str | None:
    inner = Scope("bash", UNKNOWN, UNKNOWN, "/root")
    inner.via = (*scope.via, command.name)
    args = command.args
    if command.name in ("ssh", "vagrant"):
        inner.cwd = inner.home = "/home/remote"
        if command.name == "ssh":
            words = Options(args, _SSH, stop=2).operands[1:]
            command.args = args[: len(args) - len(words)]
        else:
            words = Options(args, "-c --command").values("-c --command")
        command.code = " ".join(words) or command.stdin
        return walk.script(command.code, inner, command.stdin if words else "") or UNKNOWN
    if command.name in ("kubectl", "oc"):
        verb = Options(args, KUBECTL_VALUED, stop=1).operands[:1]
        if verb not in (["exec"], ["run"], ["debug"], ["rsh"]):
            return None
        if "--" in args:
            return hand_over(command, args[args.index("--") + 1 :], walk, inner)
        return hand_over(command, Options(args, KUBECTL_VALUED, stop=3).operands[2:], walk, inner)
    return _container(command, walk, scope, inner)


def _container(command: Command, walk: Walk, scope: Scope, inner: Scope) -> str | None:
    compose = command.name.endswith("compose")
    words = Options(command.args, _COMPOSE if compose else _DOCKER, stop=1).operands
    if words[:1] in (["compose"], ["container"]):
        compose = words[0] == "compose"
        words = Options(words[1:], _COMPOSE, stop=1).operands
    if words[:1] not in (["exec"], ["run"]):
        return None
    options = Options(words[1:], _RUN, stop=1)
    for folder in options.values("-w --workdir"):
        inner.change_folder(folder)
    inner.variables.update(pair.partition("=")[::2] for pair in options.values("-e --env"))
    if words[0] == "run" and not compose:
        inner.mounts = _mounts(options, scope)
    image, *words = options.operands or [""]
    command.args = command.args[: len(command.args) - len(words)]
    entrypoint = options.values("--entrypoint")
    if not entrypoint and inner.mounts is not None:
        # Images of command-line tools have the tool as their entry point.
        tool = image.rpartition("/")[2].partition(":")[0].removesuffix("-cli")
        if tool in ("terraform", "aws", "kubectl", "helm", "git", "flyway", "liquibase"):
            entrypoint = [tool] * (words[:1] != [tool])
    return walk.run(entrypoint + words, inner, command.stdin)


def _mounts(options: Options, scope: Scope) -> dict[str, str]:
    pairs = []
    for volume in options.values("-v --volume"):
        source, colon, target = volume.rpartition(":/")
        pairs.append((source, "/" + target.partition(":")[0] if colon else ""))
    for mount in options.values("--mount"):
        fields = dict(field.partition("=")[::2] for field in mount.split(","))
        source = fields.get("source") or fields.get("src", "")
        pairs.append((source, fields.get("target") or fields.get("dst", "")))
    return {
        resolve(target, "/"): scope.locate(source)
        for source, target in pairs[:_MAX_MOUNTS]
        if target and ("/" in source or "\\" in source or source in (".", ".."))
    }


_MAX_MOUNTS = 50
