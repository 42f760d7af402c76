"""One use case a module, returning plain results."""
