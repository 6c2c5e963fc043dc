"""How a long job tells its caller how far it has come."""

from collections.abc import Callable

OnProgress = Callable[[float, float | None, str], None]
"""Takes what is done, the total, and a note."""
