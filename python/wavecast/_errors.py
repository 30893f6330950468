class Error(Exception):
    """What went wrong, where, and what to do about it."""

    def __init__(self, message: str, place: str = "", problem: str = "", remedy: str = "") -> None:
        super().__init__(message)
        self.place = place
        self.problem = problem
        self.remedy = remedy


class InputError(Error, ValueError):
    """A file or an argument is wrong. The command exits with 2."""


class ToolError(Error, RuntimeError):
    """A GPU or compiler is missing or failing. The command exits with 3."""
