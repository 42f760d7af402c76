"""Google Cloud."""

from guard_dangerous.rule import Rule, empties_a_bucket, names_scratch

_ROUTINE = "help|topic|config|list|read|describe|ssh|revisions|tags|keys|executions|os-login"

RULES = [
    Rule(
        "gcloud.storage",
        "deletes a bucket, or a whole tree of objects",
        "List the objects with `ls`, and delete single ones by name.",
        "gsutil rb",
        "gsutil rm -r|-R",
        "gcloud ... storage rm -r|-R|--recursive",
        test=lambda command, event: not names_scratch(*command.args),
    ),
    Rule(
        "gcloud.storage",
        "deletes a whole tree of objects",
        "List the objects with `ls`, and delete single ones by name.",
        "gsutil rm",
        "gcloud storage rm",
        test=lambda command, event: any(
            arg.endswith(("/*", "/**")) and not names_scratch(arg) for arg in command.args
        ),
    ),
    Rule(
        "gcloud.storage",
        "deletes every object that the source lacks",
        "Copy without deleting, or make it a dry run.",
        "gsutil rsync -d !-n",
        "gcloud storage rsync --delete-unmatched-destination-objects",
        test=empties_a_bucket,
    ),
    Rule(
        "gcloud.delete",
        "deletes a cloud resource, with its data",
        "Describe it, and tell the user what should go; or remove it through reviewed code.",
        f"gcloud * ... delete|destroy|bulk-delete !{_ROUTINE}",
        "bq rm|truncate",
        "cbt deletetable|deleteinstance|deleteallrows",
    ),
]
