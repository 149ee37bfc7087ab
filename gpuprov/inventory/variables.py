"""A host's variables, with vault and Jinja resolved only for those that are looked up."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from gpuprov.core.errors import InputError, suggest
from gpuprov.core.yamlfile import Tagged
from gpuprov.inventory.errors import HOW_TO_UNLOCK, MissingError, PerhapsLockedError
from gpuprov.inventory.layer import Variable
from gpuprov.inventory.scopes import Scopes

MAX_REFERENCE_DEPTH = 30
MAX_REFERENCES = 5000

_TEMPLATE = re.compile(r"\{[{%#]")
_REFERENCE = re.compile(r"\{\{\s*([A-Za-z_]\w*)\s*\}\}")
_ALWAYS = ("inventory_hostname", "inventory_hostname_short", "group_names")


@dataclass(frozen=True)
class Trail:
    """The variables being resolved. It is passed down, not stored, since threads share hosts."""

    path: tuple[tuple[str, str], ...] = ()
    steps: Iterator[int] = field(default_factory=count)

    def entering(self, host: str, name: str) -> "Trail":
        if (host, name) in self.path:
            raise InputError(f"{name} refers to itself")
        if len(self.path) >= MAX_REFERENCE_DEPTH:
            raise InputError(f"references nest deeper than the limit of {MAX_REFERENCE_DEPTH} levels")
        if next(self.steps) > MAX_REFERENCES:
            raise InputError(f"it takes more than the limit of {MAX_REFERENCES:,} references")
        return Trail((*self.path, (host, name)), self.steps)


class Variables(Mapping[str, Any]):
    def __init__(self, host: str, scopes: Scopes) -> None:
        self.scope = scopes.of(host)
        self._host = host
        self._scopes = scopes
        self._resolved: dict[str, Any] = {}

    def __iter__(self) -> Iterator[str]:
        written = [name for layer in self.scope.layers for name in layer.variables]
        return iter(dict.fromkeys([*_ALWAYS, *written]))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __contains__(self, name: object) -> bool:
        return name in _ALWAYS or any(name in layer.variables for layer in self.scope.layers)

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(name)
        return self._value(name, Trail(), _raise)

    @property
    def extra(self) -> frozenset[str]:
        """The names that `-e` set."""
        return frozenset(name for layer in self._scopes.extra for name in layer.variables)

    @property
    def of_inventory(self) -> Mapping[str, Any]:
        """What is no variable of this host's, and that its templates can use all the same."""
        return OnDemand(dict.fromkeys(("groups", "hostvars")), lambda name: self._built_in(name, Trail()))

    def _written(self, name: str) -> Variable | None:
        for layer in reversed(self.scope.layers):
            if name in layer.variables:
                return layer.variables[name]
        return None

    def _value(self, name: str, trail: Trail, on_error: Callable[[InputError], Any]) -> Any:
        """`on_error` gives what stands in for a part that cannot be resolved."""
        if name in self._resolved:
            return self._resolved[name]
        if name in _ALWAYS or not (variable := self._written(name)):
            return self._built_in(name, trail)
        if _is_plain(variable.value):
            return variable.value
        trail = trail.entering(self._host, name)
        failures: list[InputError] = []

        def resolve(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: resolve(item) for key, item in value.items()}
            if isinstance(value, list):
                return [resolve(item) for item in value]
            try:
                return self._scalar(value, trail)
            except InputError as error:
                failures.append(type(error)(f"{name} cannot be resolved: {error}", variable.where))
                return on_error(failures[-1])

        result = resolve(variable.value)
        if not failures:
            self._resolved[name] = result
        return result

    def _scalar(self, value: Any, trail: Trail) -> Any:
        if isinstance(value, Tagged):
            if value.tag not in ("!vault", "!vault-encrypted", "!unsafe"):
                raise InputError(f"the tag {value.tag} is unknown; quote a value that begins with !")
            return value.text if value.tag == "!unsafe" else self._scopes.vault.decrypt(value.text, "")
        if _is_plain(value):
            return value
        if (reference := _REFERENCE.fullmatch(value)) and reference[1] in self:
            return self._value(reference[1], trail, _raise)
        from gpuprov.inventory.templating import postponed, render  # Jinja2 is slow to import

        return render(value, lambda name: self._value(name, trail, postponed))

    def _built_in(self, name: str, trail: Trail) -> Any:
        inventory = self._scopes.inventory
        source = inventory.hosts[self._host].source
        match name:
            case "inventory_hostname":
                return self._host
            case "inventory_hostname_short":
                return self._host if re.fullmatch("[0-9.]+", self._host) else self._host.partition(".")[0]
            case "group_names":
                return list(self.scope.groups)
            case "inventory_file" | "inventory_dir" if source:
                return str((source if name == "inventory_file" else source.parent).absolute())
            case "groups":
                return OnDemand(inventory.groups, self._scopes.members)
            case "hostvars":
                return OnDemand(inventory.hosts, lambda host: Variables(host, self._scopes)._seen_from(trail))
        if locked := [file for layer in self.scope.layers for file in layer.locked]:
            problem = f"{name} is not defined, unless in the encrypted {locked[0]}."
            raise PerhapsLockedError(f"{problem} {HOW_TO_UNLOCK}")
        raise MissingError(f"{name} is not defined.{suggest(name, self)}")

    def _seen_from(self, trail: Trail) -> Mapping[str, Any]:
        return OnDemand(self, lambda name: self._value(name, trail, _raise))


class OnDemand(Mapping[str, Any]):
    """The keys of another mapping, with values made on demand."""

    def __init__(self, keys: Mapping[str, Any], make: Callable[[str], Any]) -> None:
        self._keys = keys
        self._make = make

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, key: str) -> Any:
        if key not in self._keys:
            raise KeyError(key)
        return self._make(key)


def _is_plain(value: Any) -> bool:
    return (
        not _TEMPLATE.search(value) if isinstance(value, str) else not isinstance(value, dict | list | Tagged)
    )


def _raise(error: InputError) -> Any:
    raise error from None
