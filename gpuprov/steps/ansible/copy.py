"""`copy` and `template`."""

import base64
import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from gpuprov.core.budget import check_size
from gpuprov.core.errors import InputError
from gpuprov.core.once import once
from gpuprov.core.settings import parse_boolean
from gpuprov.core.textfile import read_bytes, read_text
from gpuprov.steps import modes, templating, values
from gpuprov.steps.ansible import attributes
from gpuprov.steps.ansible.module import Site, only, source_path
from gpuprov.steps.kinds.file import File
from gpuprov.steps.kinds.path import Attributes
from gpuprov.steps.kinds.put import Put
from gpuprov.steps.left_out import LeftOutError
from gpuprov.steps.step import Action, argument
from gpuprov.steps.values import maybe

_MAX_FILES = 1000
# The kind `file` compares line by line in the shell, which is quick only for a small file.
_SMALL_BYTES = 65_536


def _destination(value: Any) -> str:
    """A slash at its end says that it is a directory."""
    if value == "/":
        return "/"
    return attributes.path(value) + ("/" if value.endswith("/") else "")


def _content(value: Any) -> str:
    if isinstance(value, bool | float):
        return str(value)
    return json.dumps(value) if isinstance(value, Mapping | list) else values.text(value)


def _mode(value: Any) -> str:
    return value if value in ("", "preserve") else modes.parse(value)


@once
def _bytes_of(path: Path) -> bytes:
    data = read_bytes(path)
    check_size(len(data))
    if data.startswith(b"$ANSIBLE_VAULT;"):
        raise LeftOutError(f"the encrypted file {path}")
    return data


@once
def _template_text(path: Path) -> str:
    _bytes_of(path)
    text = read_text(path)
    if text.startswith("#jinja2:"):
        raise LeftOutError(f"the #jinja2: line of {path}")
    return text


@dataclass(frozen=True, kw_only=True)
class _Writer(attributes.WithContent):
    dest: str = argument(_destination)
    mode: str = argument(_mode, "")
    force: bool = argument(parse_boolean, True)
    follow: bool = argument(only("follow", False), False)

    def _file(self, path: str, data: bytes, source: Path | None) -> Action:
        name = source.name if source else ""
        path += name if path.endswith("/") else ""
        is_preserved = source and self.mode == "preserve"
        mode = modes.exactly(source.stat().st_mode & 0o7777) if source and is_preserved else self.mode
        # A `dest` with another name than the source's may be a directory, which only the host can tell.
        name = "" if path.rpartition("/")[2] in (name, name.removesuffix(".j2")) else name
        text = _as_text(data)
        is_plain = self.force and not (name or self.validate) and modes.is_exact(mode)
        if text is not None and is_plain and len(data) < _SMALL_BYTES:
            return File(path=path, content=text, mode=modes.octal(mode), owner=self.owner, group=self.group)
        return Put(
            path=path,
            masks=mode,
            owners=self.owners,
            validate=self.validate,
            name=name,
            force=self.force,
            is_text=text is not None,
            content=base64.b64encode(data).decode() if text is None else text,
        )


def _as_text(data: bytes) -> str | None:
    try:
        return None if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None


@dataclass(frozen=True, kw_only=True)
class Copy(_Writer):
    folder = "files"

    src: str = argument(values.text, "")
    content: str | None = argument(_content, None)
    directory_mode: str = argument(maybe(modes.parse), "")
    remote_src: bool = argument(only("remote_src", False), False)

    @classmethod
    def missing_arguments(cls, given: Collection[str]) -> str:
        has_source = "src" in given or "content" in given
        return super().missing_arguments(given) if has_source else "copy needs src or content"

    def mistake(self, *, is_handler: bool) -> str:
        if bool(self.src) == (self.content is not None):
            return "copy needs either src or content"
        if not self.src and self.dest.endswith("/"):
            return "with content, dest must name a file"
        return "mode: preserve needs src" if self.mode == "preserve" and not self.src else ""

    def actions(self, site: Site) -> Iterator[Action]:
        if self.content is not None:
            yield self._file(self.dest, self.content.encode(), None)
            return
        source, inside = source_path(site.role, self.folder, self.src), self.dest.rstrip("/")
        if source.is_dir():
            top = inside if self.src.endswith("/") else f"{inside}/{source.name}"
            for count, action in enumerate(self._tree(source, top, ())):
                if count > _MAX_FILES:
                    raise InputError(f"{source} has more than the limit of {_MAX_FILES:,} files")
                yield action
        else:
            yield from self._directory(inside) if self.dest.endswith("/") else ()
            yield self._file(self.dest, _bytes_of(source), source)

    def _directory(self, path: str) -> Iterator[Action]:
        if path:
            yield Attributes(
                path=values.path(path), state="new", masks=self.directory_mode, owners=self.owners
            )

    def _tree(self, source: Path, path: str, above: tuple[Path, ...]) -> Iterator[Action]:
        if source.resolve() in above:
            raise InputError(f"{source} is a link to a directory that holds it")
        yield from self._directory(path)
        for each in sorted(source.iterdir()):
            if each.is_dir():
                yield from self._tree(each, f"{path}/{each.name}", (*above, source.resolve()))
            else:
                yield self._file(values.path(f"{path}/{each.name}"), _bytes_of(each), each)


@dataclass(frozen=True, kw_only=True)
class Template(_Writer):
    folder = "templates"

    src: str = argument(values.text)
    trim_blocks: bool = argument(only("trim_blocks", True), True)
    lstrip_blocks: bool = argument(parse_boolean, False)

    def actions(self, site: Site) -> Iterator[Action]:
        source = source_path(site.role, self.folder, self.src)
        try:
            text = templating.file_text(_template_text(source), site.scope, self.lstrip_blocks)
        except jinja2.TemplateSyntaxError as error:
            raise InputError(str(error.message), f"{source}:{error.lineno}") from error
        yield self._file(self.dest, text.encode(), source)
