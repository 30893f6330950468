from typing import Any

from . import _core


class Result(dict[str, Any]):
    """A command's answer: the keys of its JSON, which are attributes too."""

    def __init__(self, answer: _core.Answer) -> None:
        super().__init__(answer.data())
        self._answer = answer
        self.verdict = answer.verdict()

    def __getattr__(self, key: str) -> Any:
        if key not in self:
            raise AttributeError(f"the result has no '{key}', but {', '.join(self)}")
        return self[key]

    def __str__(self) -> str:
        return self._answer.text()

    def __reduce__(self) -> tuple[type[dict[str, Any]], tuple[dict[str, Any]]]:
        """Copies and pickles are plain dictionaries."""
        return dict, (dict(self),)

    def to_html(self) -> str:
        """The page that --html writes."""
        return self._answer.html()

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each point, candidate, GPU, step or kernel."""
        import pandas

        return pandas.json_normalize(self._answer.rows())
