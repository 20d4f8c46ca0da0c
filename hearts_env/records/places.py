"""Saying where in a record a fault lies."""

from hearts_env.errors import HeartsError


class located:
    """A context that puts `place` before the message of any HeartsError raised inside it."""

    def __init__(self, place: str) -> None:
        self.place = place

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, HeartsError):
            error.args = (f"{self.place}: {error}",)
