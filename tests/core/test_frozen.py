"""`frozen` classes behave as the standard library's frozen dataclasses do."""

from dataclasses import FrozenInstanceError, asdict, dataclass, field, replace
from functools import cached_property, partial

import pytest

from gpuprov.core.frozen import frozen


@pytest.fixture(params=[frozen, partial(dataclass, frozen=True)], ids=["ours", "standard"])
def decorate(request):
    return request.param


def test_values_are_compared_hashed_and_shown(decorate):
    @decorate
    class Login:
        user: str
        password: str = field(default="", repr=False)
        note: str = field(default="", compare=False)

    @decorate
    class Other(Login):
        pass

    login = Login("ada", "secret")

    assert len({login, replace(login, note="x"), replace(login, password=""), Other("ada", "secret")}) == 3
    assert login != ("ada", "secret")
    assert repr(login).endswith("Login(user='ada', note='')")
    assert asdict(login) == vars(login) == {"user": "ada", "password": "secret", "note": ""}


def test_nothing_can_be_changed(decorate):
    @decorate(eq=False, kw_only=True)
    class Row:
        key: str = "a"

        @cached_property
        def loud(self):
            return self.key.upper()

    row = Row()

    for change in (
        partial(setattr, row, "key", "b"),
        partial(setattr, row, "new", 1),
        partial(delattr, row, "key"),
    ):
        with pytest.raises(FrozenInstanceError):
            change()
    assert (row.loud, row == Row()) == ("A", False)
    with pytest.raises(TypeError):
        Row("b")
