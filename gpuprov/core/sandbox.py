"""Jinja's sandbox with limits. By itself it lets a template take any amount of memory and time."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, wraps
from typing import Any

from jinja2 import StrictUndefined, Undefined, nodes, pass_context
from jinja2.lexer import TOKEN_STRING, Lexer
from jinja2.parser import Parser
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

from gpuprov.core.budget import MAX_CHARACTERS, budget, check_size, one_budget
from gpuprov.core.errors import InputError

Render = Callable[[Mapping[str, Any]], Any]

_MAX_BITS = 10_000
_CALL_STEPS = 4
# Filters and methods whose result can be far larger than their arguments together.
_PADDING = {"batch", "center", "ljust", "rjust", "slice", "to_bytes", "zfill"}
_REPEATING = {"expandtabs", "indent", "join", "regex_replace", "tojson", "translate", "urlize", "wordwrap"}
_DECIMAL = re.compile(r"-?[0-9]+\.[0-9]+")
# A pair of backslashes is matched too, so that its second begins no escape.
_REGEX_ESCAPE = re.compile(r"""\\\\|\\(?!['"\n0afnrtvxuUN])""")


class _Lexer(Lexer):
    r"""As in Ansible's tasks, `\1` and `\b` in a string are left for a regular expression."""

    def tokeniter(self, *arguments: Any, **named: Any) -> Iterator[tuple[int, str, str]]:
        for line, kind, text in super().tokeniter(*arguments, **named):
            yield line, kind, _REGEX_ESCAPE.sub(r"\\\\", text) if kind == TOKEN_STRING else text


class Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"+", "*", "**", "%"})

    def __init__(
        self, finalize: Callable[[Any], Any], filters: Mapping[str, Callable[..., Any]], **options: Any
    ) -> None:
        # What takes the context is not run at compile time, when there is no budget.
        @pass_context
        def printed(_: Context, value: Any) -> Any:
            budget().spend(1, budget().size(value))
            return finalize(value)

        super().__init__(
            undefined=StrictUndefined,
            keep_trailing_newline=True,
            trim_blocks=True,
            optimized=False,
            finalize=printed,
            **options,
        )
        del self.globals["lipsum"]
        self.filters = {name: _limited(name, each) for name, each in {**self.filters, **filters}.items()}
        self.filters |= {"@spend": _spend, "@admit": lambda value: budget().admit(value)}

    @cached_property
    def lexer(self) -> Lexer:
        return _Lexer(self)

    def text(self, source: str) -> Render:
        """Compiles a template."""
        template = self.from_string(self._metered(self.parse(source)))
        return _within_budget(template.render)

    def value(self, source: str) -> Render:
        """Compiles an expression, whose value keeps its type."""
        # For its errors: it refuses whatever follows the expression.
        self.compile_expression(source)
        expression = Parser(self, source, state="variable").parse_expression()
        tree = nodes.Template([nodes.Assign(nodes.Name("result", "store"), expression)])
        template = self.from_string(self._metered(tree))
        return _within_budget(lambda scope: vars(template.make_module(dict(scope)))["result"])

    def _metered(self, tree: nodes.Template) -> nodes.Template:
        _Meters().visit(tree).set_lineno(1).set_environment(self)
        return tree

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        # YAML's `0.8` stays text here, which `*` would repeat.
        for each in (left, right) if operator == "*" else ():
            if isinstance(each, str) and _DECIMAL.fullmatch(each):
                raise ValueError(f"{each} is text, as a version is; to multiply it, add `| float`")
        size = None
        if isinstance(left, int) and isinstance(right, int):
            _check_bits(left.bit_length() * right if operator == "**" and abs(left) > 1 else 0)
        elif operator == "+":
            size = check_size(budget().size(left) + budget().size(right))
        elif operator == "*":
            times, repeated = (left, right) if isinstance(left, int) else (right, left)
            size = check_size(budget().size(repeated) * max(times, 0)) if isinstance(times, int) else None
        elif operator == "%" and isinstance(left, str):
            _check_growth("format", left, list(right) if isinstance(right, tuple) else [right])
        result = super().call_binop(context, operator, left, right)
        _check_bits(result.bit_length() if isinstance(result, int) else 0)
        return budget().admit(result, size)

    def call(self, context: Context, function: Any, /, *arguments: Any, **named: Any) -> Any:
        # The sandbox has wrapped a string's `format`.
        method = getattr(function, "__wrapped__", function)
        subject = getattr(method, "__self__", None)
        if isinstance(subject, str | bytes | int):
            arguments = tuple(list(each) if _is_lazy(each) else each for each in arguments)
            given = [each for name, each in named.items() if name not in ("_loop_vars", "_block_vars")]
            if method.__name__ == "join" and arguments:
                _check_growth("join", arguments[0], [subject])
            else:
                _check_growth(method.__name__, subject, [*arguments, *given])
        budget().spend(_CALL_STEPS)
        return budget().admit(super().call(context, function, *arguments, **named))


def _within_budget(render: Render) -> Render:
    def limited(scope: Mapping[str, Any]) -> Any:
        with one_budget() as ours:
            ours.start_clock()
            result = render(scope)
            return ours.admit(list(result) if _is_lazy(result) else result)

    return limited


class _Meters(NodeTransformer):
    """Makes each pass through a loop or a macro, and each value that is put together, draw on the budget."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        node = super().generic_visit(node)
        if isinstance(node, nodes.For) and node.test:
            node.test = nodes.And(_spending([node.test]), node.test)
        if isinstance(node, nodes.For | nodes.Macro | nodes.CallBlock | nodes.Block):
            node.body.insert(0, nodes.ExprStmt(_spending(node.body)))
        if isinstance(node, nodes.Concat):
            return _filtered("join", nodes.List(node.nodes))
        if isinstance(node, nodes.List | nodes.Dict) or (
            isinstance(node, nodes.Tuple) and node.ctx == "load"
        ):
            return _filtered("@admit", node)
        return node


def _filtered(name: str, node: nodes.Expr, *arguments: int) -> nodes.Filter:
    return nodes.Filter(node, name, list(map(nodes.Const, arguments)), [], None, None)


def _spending(body: list[nodes.Node]) -> nodes.Filter:
    inside = [each for node in body for each in (node, *node.find_all(nodes.Node))]
    text = sum(len(each.data) for each in inside if isinstance(each, nodes.TemplateData))
    return _filtered("@spend", nodes.Const(len(inside) + 1), text)


def _spend(steps: int, printed: int) -> bool:
    budget().spend(steps, printed)
    return True


def _limited(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    # Some filters get Jinja's environment or context before their subject.
    first = int(hasattr(function, "jinja_pass_arg"))
    name = name.removeprefix("ansible.builtin.")

    @wraps(function)
    def limited(*arguments: Any, **named: Any) -> Any:
        subject, *others = arguments[first:]
        if name == "join" and _is_lazy(subject):
            subject = list(subject)
        _check_growth(name, subject, [*others, *named.values()])
        budget().spend(_CALL_STEPS)
        result = function(*arguments[:first], subject, *others, **named)
        return map(budget().admit, result) if _is_lazy(result) else budget().admit(result)

    return limited


def _is_lazy(value: Any) -> bool:
    return isinstance(value, Iterator) and not isinstance(value, LoopContext | Undefined)


def _check_growth(name: str, subject: Any, arguments: list[Any]) -> None:
    """Refuses beforehand what would fill the memory in one step. The result is measured afterwards."""
    size = budget().size(subject)
    number = max((abs(each) for each in arguments if isinstance(each, int)), default=0)
    largest = max(map(budget().size, arguments), default=0)
    if name in _PADDING:
        check_size(number)
    elif name == "round":
        _check_bits(number)
    elif name == "replace" and arguments and isinstance(subject, str) and isinstance(arguments[0], str):
        check_size(subject.count(arguments[0]) * largest)
    elif name in ("format", "format_map") and isinstance(subject, str):
        widths = re.findall(r"(?:%(?:\([^)]*\))?|\{[^{}:]*:.?)[-+ #<>^=]*([0-9]*)\.?([0-9]*)", subject)
        check_size(sum(int(digits[:20] or 0) for pair in widths for digits in pair))
        check_size(number if re.search(r"%[-+ #0.]*\*|:[^{}]*\{", subject) else 0)
        _check_roughly(len(widths) + subject.count("{"), largest)
    elif name in _REPEATING:
        pieces = len(subject) if name == "join" and isinstance(subject, list | tuple | range) else size
        _check_roughly(pieces, max(number, largest))


def _check_roughly(pieces: int, each: int) -> None:
    """Their product is the worst case, which is far above most results."""
    if pieces * each > 20 * MAX_CHARACTERS:
        check_size(pieces * each)


def _check_bits(bits: int) -> None:
    if bits > _MAX_BITS:
        raise InputError(f"a number would be larger than the limit of {_MAX_BITS:,} bits")
