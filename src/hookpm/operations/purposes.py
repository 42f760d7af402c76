"""What a package is for: the groups of `browse` and of the catalogue site."""

from hookpm.model import Listing

OTHER = "Other"

# In the order shown, each with the tags and the words of a name that select it.
PURPOSES = {
    "Bundles": "bundle",
    "Safety": "safety security guard guardian guardrails protect block dangerous governance",
    "Secrets and privacy": "secrets secret privacy pii redact credentials",
    "Tests and code quality": "quality tests test testing format formatter lint links license",
    "Context and guidance": "context guidance hints memory instructions style",
    "Audit and logs": "audit log logger logging cost",
    "Workflow": "workflow git commit stage automation notify notification notifications",
    "Libraries": "library",
    OTHER: "",
}
_BY_WORD = {word: title for title, words in PURPOSES.items() for word in words.split()}


def purpose(listing: Listing) -> str:
    """Tags decide, in the author's order. Many foreign packages have none, so the name is next."""
    for word in (*listing.tags, *reversed(listing.name.split("-"))):
        if title := _BY_WORD.get(word.lower()):
            return title
    return OTHER
