"""A Stack holds its components by name and release."""

from gpuprov.packages.locking import locked_stack
from gpuprov.steps.templating import expression
from tests.catalog import hosts as h


def two_toolkits():
    return h.ask(h.host("22.04"), cuda="12.2,11.8").stack


def test_the_first_release_is_the_one_that_roles_see():
    stack = two_toolkits()

    assert list(stack.components["cuda"]) == ["12.2", "11.8"]
    assert stack.components["cuda"]["11.8"].home == "/usr/local/cuda-11.8"
    assert expression("stack.cuda.home").render({"stack": stack}) == "/usr/local/cuda-12.2"
    assert expression("stack.rocm is none").render({"stack": stack}) is True


def test_a_lock_changes_the_default_release_and_keeps_the_order():
    stack = locked_stack(two_toolkits(), {"cuda": {"cuda-nvcc-12-2": "12.2.140-1"}}, h.CATALOG)

    assert [toolkit.packages for toolkit in stack.components["cuda"].values()] == [
        ("cuda-nvcc-12-2=12.2.140-1",),
        ("cuda-toolkit-11-8=11.8.*",),
    ]
