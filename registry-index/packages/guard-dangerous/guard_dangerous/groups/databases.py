"""Database clients and administration tools."""

from __future__ import annotations

from hookkit.command import Command

from guard_dangerous.index import SQL_CLIENTS
from guard_dangerous.rule import Rule, fits, names_scratch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from hookpm_runtime import Event

_CLIENTS = (
    f"{SQL_CLIENTS} mongo mongosh cypher-shell".replace(" ", "|"),
    "heroku pg:psql|psql",
    "prisma db execute",
    "manage.py|rails dbshell|dbconsole|db",
    "aws athena|rds-data|redshift-data start-query-execution|execute-statement",
    "gcloud sql|spanner ... connect|execute-sql|ddl",
)
_REDIS = "redis-cli|valkey-cli|keydb-cli"


def _sends(harm: str) -> Callable[[Command, Event], bool]:
    def test(command: Command, event: Event) -> bool:
        from guard_dangerous import queries

        return harm in queries.harms(command, event)

    return test


def _names_real_data(command: Command, event: Event) -> bool:
    return not names_scratch(*command.args)


def _flushes(command: Command, event: Event) -> bool:
    lines = command.stdin.lower().splitlines()
    typed = any(line.split()[:1] in (["flushall"], ["flushdb"]) for line in lines)
    every_key = "*" in command.args and fits(command, "* del|unlink")
    return (
        typed
        or every_key
        or fits(command, "* flushall|flushdb")
        or fits(command, "* eval *.call(?flush*")
    )


def _deletes_index(command: Command, event: Event) -> bool:
    """Elasticsearch and OpenSearch drop an index on DELETE of a one-part path."""
    paths = [arg.partition(":9200/")[2].strip("/") for arg in command.args]
    return any(path and "/" not in path and not names_scratch(path) for path in paths)


_BACK_UP = "Write it as a migration for review, or try it on a database with `test` in its name."
RULES = [
    Rule(
        "databases.drop",
        "drops a database, a table or a column with its data",
        _BACK_UP,
        *_CLIENTS,
        test=_sends("drop"),
    ),
    Rule(
        "databases.drop",
        "drops a database, or replaces its data",
        _BACK_UP,
        "dropdb|pg_dropcluster|remove-dbadatabase",
        "pg_resetwal !-n",
        "pg_restore -c|--clean -d|--dbname",
        "mysqladmin|mariadb-admin drop",
        "mongorestore --drop",
        "influx bucket delete",
        "etcdctl del --prefix|--from-key",
        "kafka-topics|kafka-topics.sh --delete",
        "rabbitmqctl reset|force_reset|delete_vhost",
        test=_names_real_data,
    ),
    Rule(
        "databases.drop",
        "deletes a search index",
        "Delete single documents, or build a new index and move the alias.",
        "curl -XDELETE|-X=DELETE|--request=DELETE",
        "http|xh delete",
        test=_deletes_index,
    ),
    Rule(
        "databases.all-rows",
        "deletes or overwrites every row",
        "Name the rows with a condition, and count them with a query first.",
        *_CLIENTS,
        test=_sends("all-rows"),
    ),
    Rule(
        "databases.flush",
        "deletes every key",
        "Find the keys that you mean with SCAN, and delete those.",
        _REDIS,
        test=_flushes,
    ),
]
