"""Kubernetes. A pod or a job is routine to delete; what holds data or serves traffic is not."""

from __future__ import annotations

from hookkit.command import Command
from hookkit.options import KUBECTL_VALUED, Options

from guard_dangerous.rule import Rule, names_production, names_scratch, words_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from hookpm_runtime import Event

_KUBECTL = "kubectl|oc|k"
_DELETES = (f"{_KUBECTL} delete", "microk8s kubectl delete")
_LOCAL = {"kind", "minikube", "k3d", "desktop", "orbstack", "colima"}


def _kinds(options: Options) -> set[str]:
    operands = options.operands[options.operands.index("delete") + 1 :]
    named = [operand.partition("/")[0] for operand in operands if "/" in operand]
    kinds = ",".join(named or operands[:1]).lower().split(",")
    return {kind.partition(".")[0] for kind in kinds}


def _deletes(kinds: str) -> Callable[[Command, Event], bool]:
    wanted = {kind + plural for kind in kinds.split() for plural in ("", "s", "es")}

    def test(command: Command, event: Event) -> bool:
        options = Options(command.args, KUBECTL_VALUED)
        return "delete" in options.operands and bool(_kinds(options) & wanted) and _is_real(command)

    return test


def _deletes_manifests(command: Command, event: Event) -> bool:
    files = Options(command.args, KUBECTL_VALUED).values("-f --filename -k --kustomize")
    routine = words_in(*files) & {"job", "pod", "debug"} and not names_production(*files)
    return bool(files) and not routine and _is_real(command)


def _is_real(command: Command, event: Event | None = None) -> bool:
    """False for a cluster on this machine, or for something named as a test."""
    context = Options(command.args, "--context --kube-context").values("--context --kube-context")
    return not (words_in(*context) & _LOCAL or names_scratch(*command.args))


_PREVIEW = "See what it would remove with `--dry-run=client`, and change it through its manifest."
RULES = [
    Rule(
        "kubernetes.namespace",
        "deletes a namespace with everything in it",
        _PREVIEW,
        *_DELETES,
        test=_deletes("ns namespace project"),
    ),
    Rule(
        "kubernetes.data",
        "deletes stored data, or a part of the cluster itself",
        _PREVIEW,
        *_DELETES,
        test=_deletes(
            "pv pvc persistentvolume persistentvolumeclaim sts statefulset crd node no cluster "
            "customresourcedefinition storageclass sc volumesnapshot"
        ),
    ),
    Rule(
        "kubernetes.all",
        "deletes every resource of its kind",
        "Name the resources, or select them with `-l`.",
        f"{_KUBECTL} delete --all|-A|--all-namespaces !--field-selector|-l|--selector",
        f"{_KUBECTL} apply --prune --all",
        test=_is_real,
    ),
    Rule(
        "kubernetes.workload",
        "takes a service down",
        "To restart it use `kubectl rollout restart`; to change it, `kubectl apply`.",
        *_DELETES,
        test=_deletes("all deploy deployment ds daemonset svc service ing ingress secret"),
    ),
    Rule(
        "kubernetes.workload",
        "deletes everything that those manifests describe",
        _PREVIEW,
        *_DELETES,
        test=_deletes_manifests,
    ),
    Rule(
        "kubernetes.workload",
        "deletes what those manifests describe, volumes too, before it creates them again",
        "Use `kubectl apply`, or `kubectl replace` without `--force`.",
        f"{_KUBECTL} replace --force",
        test=_deletes_manifests,
    ),
    Rule(
        "kubernetes.workload",
        "stops every service in the namespace",
        "Name the one that you mean.",
        f"{_KUBECTL} scale --all --replicas=0",
        test=_is_real,
    ),
    Rule(
        "kubernetes.release",
        "removes a deployed application, often with its volumes",
        "Use `helm upgrade` or `helm rollback`, or preview with `--dry-run`.",
        "helm uninstall|delete|del|un",
        "helmfile destroy|delete",
        "argocd app|appset|proj delete",
        "flux uninstall|delete",
        "velero backup delete",
        test=_is_real,
    ),
    Rule(
        "kubernetes.cluster",
        "deletes a cluster or its nodes",
        "Inspect it with `get`, and leave its removal to a reviewed change.",
        "eksctl delete cluster|nodegroup|ng",
        "kops delete -y|--yes",
        "kubeadm|microk8s reset",
    ),
]
