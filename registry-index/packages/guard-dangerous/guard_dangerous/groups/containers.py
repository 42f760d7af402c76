"""Docker and its kin. Containers and images can be made again; the data in volumes cannot."""

from guard_dangerous.rule import Rule, names_scratch

_DOCKER = "docker|podman|nerdctl"

RULES = [
    Rule(
        "containers.volumes",
        "deletes volumes, and with them the data of any database kept there",
        "Leave the volumes: `docker compose down` and `docker system prune` keep them by default.",
        f"{_DOCKER} volume rm|remove|prune",
        f"{_DOCKER} system prune --volumes",
        f"{_DOCKER} compose down -v|--volumes",
        "docker-compose|podman-compose down -v|--volumes",
        "podman system|machine reset",
        test=lambda command, event: not names_scratch(*command.args),
    ),
    Rule(
        "containers.everything",
        "removes the containers and images of every project on this machine",
        "Remove this project's by name, or use `docker compose down`.",
        f"{_DOCKER} system prune -a|--all !--filter",
        f"{_DOCKER} rm -a|--all",
    ),
    Rule(
        "containers.everything",
        "removes every container on this machine",
        "Remove this project's by name, or use `docker compose down`.",
        f"{_DOCKER} rm -f|--force",
        f"{_DOCKER} container rm -f|--force",
        test=lambda command, event: "*" in command.args,
    ),
    Rule(
        "containers.stack",
        "takes a deployed stack or swarm down",
        "Update it with `docker stack deploy`.",
        "docker stack rm|remove|down",
        "docker swarm leave -f|--force",
    ),
]
