"""Calls hook handlers on every agent host. Standard library only; Python 3.9+.

Every hook call imports this package, so its modules import nothing dear at the top:
`TYPE_CHECKING = False` stands in for typing's, which would add a third to the start-up time.
"""

from .answer import Answer, ask, block, context, deny, retry, rewrite
from .event import Event

__all__ = ["Answer", "Event", "ask", "block", "context", "deny", "retry", "rewrite"]
