"""`hookpm audit`: checks many repositories against their sources and a policy."""
