"""Errors that a user can cause. Each message is one sentence: the cause and the way forward."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike


class DeogenError(Exception):
    """The base of every error that deogen raises on purpose."""

    exit_status = 2

    def __reduce__(self) -> tuple:
        # Subclasses take facts, not a message, so the default could not cross between processes.
        return Exception.__new__, (type(self),), {**self.__dict__, "args": self.args}


class UsageError(DeogenError):
    """Options or arguments that cannot work together."""


class UnusableFileError(DeogenError):
    """A file that is absent, damaged or not what it should be."""

    def __init__(self, path: str | PathLike[str], problem: str) -> None:
        super().__init__(f"{path}: {problem}")
        self.path, self.problem = path, problem


class MissingExtraError(DeogenError):
    """An optional part of deogen that is not installed."""

    def __init__(self, extra: str, purpose: str) -> None:
        super().__init__(
            f"{purpose} needs the '{extra}' extra: run pip install '.[{extra}]' in deogen's folder."
        )
        self.extra = extra


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the imports of an extra, so that its absence is reported by name."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(extra, purpose) from error
