"""Packages in git repositories, fetched by the user's own `git`."""
