"""Finds the rule groups that may apply to a command, and whether it calls for a look at the disk.

Only what a command needs is then imported.
"""

from __future__ import annotations

import os

from hookkit.command import DOWNLOAD, UNKNOWN, Command, is_known
from hookkit.writers import WRITING_CMDLETS, edits_in_place, is_forced_generator

SQL_CLIENTS = (
    "psql pgcli mysql mariadb mycli mysqlsh sqlite3 sqlite litecli duckdb sqlcmd osql isql "
    "mssql-cli invoke-sqlcmd sqlplus sql usql cqlsh clickhouse clickhouse-client cockroach snowsql "
    "snow trino presto beeline hive spark-sql influx ysqlsh db2 bq turso wrangler"
)
# Each module of `groups` maps to the programs that its rules cover.
PROGRAMS = {
    "disks": "dd dcfldd ddrescue mkfs mke2fs mkswap mkntfs mkdosfs newfs wipefs blkdiscard shred "
    "wipe badblocks fdisk sfdisk gdisk sgdisk parted cryptsetup hdparm nvme mdadm lvremove "
    "vgremove pvremove pvcreate zpool zfs diskutil tee format diskpart format-volume clear-disk "
    "remove-partition initialize-disk remove-virtualdisk remove-storagepool vssadmin wsl",
    "files": "rm unlink shred srm rimraf del-cli remove-item rd rmdir del erase rsync robocopy mv "
    "[io.directory]::delete [io.file]::delete .delete chmod chown chgrp "
    "truncate tee crontab userdel deluser tar zip",
    "git": "git git-filter-repo",
    "databases": f"{SQL_CLIENTS} dropdb pg_dropcluster pg_resetwal pg_restore mysqladmin "
    "mariadb-admin mongo mongosh mongorestore redis-cli valkey-cli keydb-cli cypher-shell etcdctl "
    "kafka-topics kafka-topics.sh rabbitmqctl curl http xh heroku prisma "
    "manage.py rails aws gcloud remove-dbadatabase",
    "migrations": "prisma rails rake manage.py django-admin django artisan sail console symfony "
    "flyway liquibase alembic flask sequelize sequelize-cli knex typeorm typeorm-ts-node-commonjs "
    "typeorm-ts-node-esm mikro-orm drizzle-kit mix dotnet dotnet-ef diesel sqlx dbmate goose "
    "migrate atlas supabase wp drush ace mvn mvnw gradle gradlew npm pnpm yarn bun db:drop "
    "db:reset db:wipe",
    "containers": "docker podman nerdctl docker-compose podman-compose",
    "kubernetes": "kubectl oc k microk8s helm helmfile eksctl kops kubeadm argocd flux velero",
    "infrastructure": "terraform tofu terragrunt tf pulumi cdk aws-cdk cdktf serverless sls sam "
    "sst amplify copilot eb azd vagrant heroku fly flyctl doctl vercel netlify firebase wrangler "
    "railway hcloud linode-cli pscale neonctl turso supabase gh glab rclone mc vault",
    "requests": "curl wget http https xh xhs invoke-restmethod invoke-webrequest",
    "aws": "aws s3cmd s5cmd",
    "gcloud": "gcloud gsutil bq cbt",
    "azure": "az azcopy",
    "hookpm": "hookpm",
}
SHELLS = "sh bash zsh dash ksh ash fish csh tcsh su"
INTERPRETERS = "python py pypy ipython node nodejs deno tsx ts-node ruby perl php lua"
# The group "interactive" covers these programs, whose names are compared without a version.
_INTERACTIVE = (
    f" {SHELLS} {INTERPRETERS} {SQL_CLIENTS} mongo mongosh redis-cli valkey-cli keydb-cli pwsh "
    "powershell cmd ssh sudo docker podman nerdctl tmux nix nix-shell poetry pipenv hatch pixi "
    "devbox manage.py django-admin flask rails artisan bun pdb ipdb pry irb script wsl screen doas "
    "chroot newgrp vagrant adb iex erl ghci gdb lldb r julia jshell scala clj lein "
)
# Given in place of a script or as a module, each of these words opens a prompt.
_PROMPT_WORDS = ("repl", "inspect", "asyncio", "code", "sqlite3")
# A program whose name has one of these prefixes belongs to that group.
PREFIXES = {
    "mkfs.": "disks",
    "newfs_": "disks",
    "remove-az": "azure",
    **dict.fromkeys(("remove-s3", "remove-ec2", "remove-rds", "remove-ddb"), "aws"),
    **dict.fromkeys(("remove-cfn", "remove-eks"), "aws"),
}
_PREFIXES = tuple(PREFIXES)
# A file whose path ends in one of these must not be overwritten.
CRITICAL_FILES = (
    *(".bashrc", ".zshrc", "profile", ".gitconfig", "authorized_keys", "id_rsa", "id_ed25519"),
    *("/.ssh/config", "/.kube/config", "/.aws/credentials", "/.git/HEAD", "/.git/index"),
    *("/.git/config", "/etc/passwd", "/etc/shadow", "/etc/group", "/etc/sudoers", "/etc/fstab"),
    "/etc/hosts",
)
# No rule applies to these common subcommands.
_SAFE_SUBCOMMANDS = {
    "git": ("status", "diff", "log", "show", "add", "commit", "fetch", "pull", "rev-parse", "grep"),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun", "dotnet"), ("test", "install", "ci", "build")),
}
_DELETERS = (
    " rm unlink shred srm rimraf del-cli remove-item rd rmdir del erase [io.directory]::delete "
    "[io.file]::delete .delete "
)
# These overwrite a file that one of their arguments names, or one in a folder that it names.
_WRITERS = (
    " cp mv install ln scp rsync tee truncate dd ffmpeg unzip copy move xcopy robocopy copy-item "
    "move-item new-item expand-archive [io.file]::writealltext [io.file]::writealllines "
    f"[io.file]::writeallbytes {' '.join(WRITING_CMDLETS)} "
)
# With one of these short options, the subcommand of git overwrites a branch.
_OVERWRITES_BRANCH = (("checkout", "B"), ("worktree", "B"), ("switch", "C"), ("branch", "MC"))
_OUTPUT_OPTIONS = ("-o", "-O", "--output", "--output-document", "-outfile", "-OutFile")


def may_destroy_files(command: Command) -> bool:
    """Return False if a glance shows that the command deletes and overwrites nothing."""
    if any(operator == ">" and _may_be_file(path) for operator, path in command.redirects):
        return True
    name, args = command.name, command.args
    if f" {name} " in _DELETERS:
        return True
    if name in ("cp", "mv") and len(args) > 1 and not args[-1].startswith("-"):
        target = command.path(args[-1])
        has_one_source = sum(not arg.startswith("-") for arg in args) == 2
        if has_one_source and "*" not in args[-2] and "-t" not in args:
            return _may_exist(target)
    if f" {name} " in _WRITERS or (name == "git" and args[:1] == ["mv"]):
        return True
    if name == "tar":
        return any("x" in arg for arg in args[:2])
    if name in ("curl", "wget", "sort", "invoke-webrequest", "invoke-restmethod"):
        outputs = [b for a, b in zip(args, args[1:]) if a in _OUTPUT_OPTIONS or a[-1:] == "o"]
        return any(_may_be_file(command.path(word)) for word in outputs)
    return edits_in_place(command) or is_forced_generator(command)


def may_discard(command: Command) -> bool:
    """Return False if a glance shows that a git command destroys no file, branch or stash."""
    args = command.args
    if command.name != "git" or not args or args[0] in _SAFE_SUBCOMMANDS["git"]:
        return False
    if _may_move_branch(args):
        return True
    is_forced = any(
        arg in ("--force", "--discard-changes")
        or (arg[:2] != "--" and arg[:1] == "-" and ("f" in arg or "D" in arg))
        for arg in args
    )
    if "checkout" in args and not is_forced:
        words = [arg for arg in args[args.index("checkout") + 1 :] if arg[:1] != "-"]
        if "-b" in args or not words:
            return False
        return "--" in args or "-C" in args or len(words) > 1 or _may_exist(command.path(words[0]))
    if is_forced and not {"checkout", "switch", "rm", "branch", "checkout-index"}.isdisjoint(args):
        return True
    if "apply" in args and "stash" not in args:
        return "-R" in args or "--reverse" in args
    return not {"restore", "clean", "drop", "clear", "remove"}.isdisjoint(args)


def may_wait_for_typing(command: Command) -> bool:
    """Return False if a glance shows that the command would run nothing that is typed into it."""
    # Someone has written down what a script on disk starts.
    if command.stdin or command.launcher or any(sign == "<" for sign, _ in command.redirects):
        return False
    if f" {command.name.rstrip('0123456789.')} " not in _INTERACTIVE:
        return False
    runs_file = command.code == UNKNOWN or command.args[-1:] == ["-m"]
    if runs_file and "-i" not in command.args:
        return any(word in _PROMPT_WORDS for word in handed_on(command)[:1])
    return True


def handed_on(command: Command) -> list[str]:
    """Return the script, module or program that a command starts, and its arguments."""
    return command.whole().args[len(command.args) :]


def _may_move_branch(args: list[str]) -> bool:
    """`branch --force` is left to the test of every forced command."""
    for name, letters in _OVERWRITES_BRANCH:
        for arg in args[args.index(name) + 1 :] if name in args else ():
            is_short = arg[:1] == "-" and arg[:2] != "--"
            if arg.startswith("--force-c") or (is_short and any(each in arg for each in letters)):
                return True
    return "update-ref" in args


def _may_be_file(path: str) -> bool:
    return "*" in path or (is_known(path) and os.path.isfile(path))


def _may_exist(path: str) -> bool:
    return "*" in path or (is_known(path) and os.path.lexists(path))


def groups_for(command: Command) -> list[str]:
    """Return the names of the groups whose rules may apply to the command."""
    name = command.name
    groups = []
    if name == "cp":
        if any("/dev/" in arg for arg in command.args):
            groups += ["disks", "files"]
    elif not (command.args and command.args[0] in _SAFE_SUBCOMMANDS.get(name, ())):
        groups += [group for group, names in PROGRAMS.items() if f" {name} " in f" {names} "]
    if name.startswith(_PREFIXES):
        groups += [group for prefix, group in PREFIXES.items() if name.startswith(prefix)]
    if name == DOWNLOAD or command.code.strip() == DOWNLOAD:
        groups.append("installers")
    for operator, path in command.redirects:
        if operator == "<":
            continue
        if path.endswith(CRITICAL_FILES):
            groups.append("files")
        elif path.startswith("/dev/") and path != "/dev/null":
            groups.append("disks")
    return list(dict.fromkeys(groups))
