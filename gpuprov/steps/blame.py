"""Gives an error in a user's template or value its file and line."""

from collections.abc import Iterator
from contextlib import contextmanager

import jinja2

from gpuprov.core.errors import InputError


class BadValueError(InputError):
    """What a template or an argument's parser raised. Its message may quote the value."""


@contextmanager
def blamed_on(where: str, subject: str = "") -> Iterator[None]:
    """Turns whatever a user's template or value raises into an error at `where`."""
    try:
        yield
    except InputError as error:
        if error.where:
            raise
        raise InputError(error.message, where) from error
    except (
        jinja2.TemplateError,
        ValueError,
        TypeError,
        LookupError,
        ArithmeticError,
        AttributeError,
        RecursionError,
        SyntaxError,
    ) as error:
        raise BadValueError(f"{subject}: {error}" if subject else str(error), where) from error
