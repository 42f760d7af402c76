"""Amazon Web Services."""

from guard_dangerous.rule import Rule, empties_a_bucket, names_scratch

# Single items and settings, which are routine to delete and quick to make again.
_ROUTINE = (
    "delete-message*|delete-tags|delete-*-tagging|delete-object|delete-item|delete-alarms|"
    "delete-log-stream|delete-change-set|delete-*-policy|delete-*-cors|delete-*-lifecycle|"
    "delete-alias|delete-access-key|delete-parameter|delete-*-configuration|delete-*-config|"
    "delete-*-concurrency|delete-*-filter|terminate-session|terminate-job"
)
_LOCAL = "--endpoint-url=*//localhost*|--endpoint-url=*//127.0.0.1*"

RULES = [
    Rule(
        "aws.storage",
        "deletes a bucket, or a whole tree of objects",
        "See what it would remove with `--dryrun`, and delete single objects by name.",
        f"aws s3 rb !{_LOCAL}",
        f"aws s3 rm --recursive !{_LOCAL}",
        "s3cmd rb !-n",
        "s3cmd del|rm -r|--recursive !-n",
        "s5cmd rb",
        "remove-s3bucket",
        test=lambda command, event: not names_scratch(*command.args),
    ),
    Rule(
        "aws.storage",
        "deletes every object that the source lacks",
        "Leave out `--delete`, or see what it would remove with `--dryrun`.",
        f"aws s3 sync --delete !{_LOCAL}",
        test=empties_a_bucket,
    ),
    Rule(
        "aws.delete",
        "deletes a cloud resource, with its data",
        "Describe it, and tell the user what should go; or remove it through reviewed code.",
        f"aws * delete-*|terminate-*|purge-queue|deregister-image !{_ROUTINE} !{_LOCAL}",
        "aws kms|organizations schedule-key-deletion|close-account",
        "remove-ec2instance|remove-ec2volume|remove-ec2snapshot|remove-ec2vpc|remove-rdsdb*",
        "remove-ddbtable|remove-cfnstack|remove-ekscluster",
    ),
]
