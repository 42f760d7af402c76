"""`audit` of one repository and of many. Needs ssh-keygen.

python benchmarks/audit.py [--rounds 5] [--sizes 1 40 400]

Each repository has `baseline`, a package from a signed index on loopback and one from git, on
Copilot and Claude Code. The repositories differ in their settings and lock five different versions.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from measure import HOOKPM, Case, measure, table
from support.lab import Lab, shell_package, write
from support.servers import file_server

VERSIONS = 5
POLICY = '[require]\nguard-dangerous = ">=1"\nbaseline = "*"\n\n[ban]\ntelemetry = "*"\n'


def template(lab: Lab, number: int, index: Path, url: str) -> Path:
    """Publish one more version of each package, and return a repository that locks it."""
    version, key = f"1.{number}.0", lab.root / "key"
    folder = write(lab.root / "fmt", shell_package("fmt", version, f"# {version}"))
    lab.hookpm("publish", folder, "--index", index, "--no-site", "--sign", key)
    remote = lab.push("checks.git", shell_package("checks", version), f"v{version}")
    repo: Path = lab.new_repo(f"template-{number}")
    write(repo, {"hookpm.toml": 'hosts = ["copilot", "claude"]\n'})
    lab.hookpm("registry", "add", "acme", "--index", url, "--key", f"{key}.pub", cwd=repo)
    specs = ("baseline", "guard-dangerous", "acme/fmt", f"git+{remote}")
    lab.hookpm("install", *specs, "--yes", cwd=repo)
    return repo


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 40, 400])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        lab, count = Lab(root), max(arguments.sizes)
        index = write(lab.root, {"policy.toml": POLICY}) / "index"
        lab.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", lab.root / "key")
        with file_server(index) as server:
            templates = [template(lab, n, index, server.url) for n in range(min(VERSIONS, count))]
            folders = [lab.root / "fleet" / str(number) for number in range(count)]
            for number, folder in enumerate(folders):
                shutil.copytree(templates[number % VERSIONS], folder)
                lab.hookpm("config", "guard-dangerous", "allow", f'["make {number}"]', cwd=folder)
            command = [HOOKPM, "audit", "--policy-file", "policy.toml"]
            cases = {n: Case([*command, *folders[:n]], lab.root, lab.env) for n in arguments.sizes}
            measure(list(cases.values()), arguments.rounds)
    first = cases[arguments.sizes[0]].median
    rows = [(n, case.median, f"{case.median.wall / first.wall:.1f}") for n, case in cases.items()]
    table(("Repositories", "audit", "Times the first"), rows)


if __name__ == "__main__":
    main()
