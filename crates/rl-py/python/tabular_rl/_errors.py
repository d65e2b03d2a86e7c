"""Exceptions and warnings."""

import contextlib
import json
import re
import shlex
import sys
import warnings
from collections.abc import Iterable
from types import FrameType
from typing import Any

_OPTION = re.compile(
    r"`--(columns|encoding|ignore|layout|log|minimize|normalize|rewards|terminal)(?: ([^`]+))?`"
)


def _keyword(option: re.Match[str]) -> str:
    """An option of the `rl` command, as a call from Python would give it."""
    key, value = option.groups()
    if key == "log":
        return '`kind="log"`'
    if value is None:
        return f"`{key}=True`" if key in ("minimize", "normalize") else f"`{key}=`"
    with contextlib.suppress(ValueError):
        value = " ".join(shlex.split(value))
    given = value.split(",") if key == "ignore" else value
    return f"`{key}={json.dumps(given, ensure_ascii=False)}`"


class Error(Exception):
    """The base of this package's exceptions.

    Their messages are those of the `rl` command, with keywords in place of its options.
    """

    def __init__(self, message: str) -> None:
        super().__init__(_OPTION.sub(_keyword, message))


class InputError(Error, ValueError):
    """A model, option or config is wrong. The command exits with status 2 for these."""


class NoAnswerError(Error, RuntimeError):
    """There is no trustworthy answer, or it cannot be written. The command exits with status 1."""

    partial: Any = None
    """The `Solution` or `Results` as far as they got, or None."""


class Note(UserWarning):
    """Something that you should know to read a model or an answer rightly."""


def warn(notes: Iterable[str]) -> None:
    """Issue each note as a warning about the line that called the package."""
    for note in notes:
        frame: FrameType | None = sys._getframe()
        level = 1
        while frame and frame.f_globals.get("__package__") == __package__:
            frame, level = frame.f_back, level + 1
        warnings.warn(note, Note, level)


def no_answer(message: str, partial: object) -> NoAnswerError:
    """An error that carries the unfinished result."""
    error = NoAnswerError(message)
    error.partial = partial
    return error
