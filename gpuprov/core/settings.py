"""The settings of a request. Each is a flag (`--amd-mirror`) and a variable (`gpuprov_amd_mirror`)."""

import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any
from urllib.parse import unquote, urlsplit

from gpuprov.core.errors import InputError, suggest

Parser = Callable[[Any], Any]

_MAX_RELEASES = 12


def _text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ValueError(f"expected text, not {_kind(value)}")
    text = str(value).strip()
    if not text.isprintable():
        raise ValueError("holds a control character")
    return text


def _kind(value: Any) -> str:
    if isinstance(value, bool):
        return "yes or no"
    if isinstance(value, float):
        return f"the number {value}, which may have lost a trailing zero; quote it"
    return "a list" if isinstance(value, list | tuple) else "a map" if isinstance(value, dict) else str(value)


def _version(example: str, *words: str) -> Parser:
    def parse(value: Any) -> str:
        text = _text(value).lower()
        if text in words:
            return text
        if not re.fullmatch(r"v?[0-9]{1,6}([._-][0-9]{1,6}){0,3}(\.x)?", text):
            raise ValueError(
                f"{text!r} is not a version such as {example}, or {' or '.join(words)}.{suggest(text, words)}"
            )
        return re.sub("[_-]", ".", text.removeprefix("v").removesuffix(".x"))

    return parse


def _releases(example: str) -> Parser:
    """One version, `auto`, or a list of versions, which is kept as text with commas."""
    parse_all = _many(_version(example, "auto"))

    def parse(value: Any) -> str:
        versions = parse_all(value)
        if not versions:
            raise ValueError(f"expected a version such as {example}")
        if len(versions) > _MAX_RELEASES:
            raise ValueError(f"{len(versions)} releases are past the limit of {_MAX_RELEASES}")
        if len(versions) > 1 and "auto" in versions:
            raise ValueError("auto cannot be in a list; name each release")
        return ",".join(versions)

    return parse


def _choice(*words: str) -> Parser:
    def parse(value: Any) -> str:
        text = _text(value).lower()
        if text not in words:
            raise ValueError(f"{text!r} is not one of {', '.join(words)}.{suggest(text, words)}")
        return text

    return parse


def _matching(pattern: str, meaning: str, tidy: Callable[[str], str] = str) -> Parser:
    def parse(value: Any) -> str:
        text = tidy(_text(value))
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{_text(value)!r} is not {meaning}")
        return text

    return parse


def _many(parse_one: Parser) -> Parser:
    def parse(value: Any) -> tuple[str, ...]:
        items = value if isinstance(value, list | tuple) else [value]
        parts = [part for item in items for part in _text(item).split(",") if part.strip()]
        return tuple(dict.fromkeys(parse_one(part) for part in parts))

    return parse


def _url(*schemes: str) -> Parser:
    def parse(value: Any) -> str:
        text = _text(value).rstrip("/")
        # The value is never quoted back: a malformed URL may still hold a password.
        expected = f"expected a URL that begins with {' or '.join(f'{s}://' for s in schemes)}"
        try:
            parts = urlsplit(text)
            _ = parts.port
        except ValueError:
            raise ValueError(f"{expected} and has a numeric port") from None
        if parts.scheme not in schemes or not (parts.hostname or (parts.scheme == "file" and parts.path)):
            raise ValueError(expected)
        credentials, _, place = parts.netloc.rpartition("@")
        plain = re.fullmatch(r"[\w.:\[\]-]*", place, re.A) and re.fullmatch(r"[\w.~%+/=-]*", parts.path, re.A)
        if not plain or re.search(r"""[\s"#?\\]""", text):
            raise ValueError("the URL has a character that must be percent-encoded")
        if re.search(r"[\s\x00-\x1f]", unquote(credentials)):
            raise ValueError("the URL's user or password has a blank, which apt cannot store")
        return text

    return parse


def parse_boolean(value: Any) -> bool:
    text = str(value).strip().lower()
    if text not in ("true", "yes", "on", "y", "1", "false", "no", "off", "n", "0"):
        raise ValueError(f"{text!r} is not yes or no")
    return text in ("true", "yes", "on", "y", "1")


_fingerprint = _matching(
    "[0-9A-F]{40}",
    "a full fingerprint of 40 hexadecimal digits",
    lambda text: text.replace(" ", "").upper().removeprefix("0X"),
)
_plain_framework = _matching(
    r"[a-z][a-z0-9_-]*(==[0-9]+(\.[0-9]+)*)?",
    "a framework such as torch==2.4",
    lambda text: re.sub(" *=+ *", "==", text.strip().lower()).removesuffix(".*"),
)
_account = _matching(r"[A-Za-z0-9_][A-Za-z0-9_.@-]*\$?", "an account name")
_name = _matching(r"[A-Za-z0-9_][A-Za-z0-9_.-]*", "a name of letters, digits, dots, dashes and underscores")
_host_path = _matching(r"/.+", "an absolute path on the host", lambda text: text.rstrip("/"))
_mirror = _url("http", "https", "file")


def _framework(value: Any) -> Any:
    if tag := re.search(r"\+[\w.]+$", text := _text(value)):
        raise ValueError(f"leave {tag[0]} out of {text!r}: the build follows from the CUDA or ROCm release")
    return _plain_framework(value)


def _setting(default: Any, parse: Parser, metavar: str, help: str) -> Any:
    return field(default=default, metadata={"parse": parse, "metavar": metavar, "help": help})


@dataclass(frozen=True)
class Settings:
    """What is asked of one host. Empty text means "not asked"."""

    rocm: str = _setting(
        "", _releases("6.1"), "VERSION", "ROCm release: 3.5.1, 6.1, auto, or several, as 6.1,6.0."
    )
    cuda: str = _setting(
        "", _releases("11.8"), "VERSION", "CUDA toolkit: 10.0, 11.8, 12.x, auto, or several, as 12.2,11.8."
    )
    cudnn: str = _setting(
        "auto", _version("8.0", "auto", "none"), "VERSION", "cuDNN: 7.3.1, 8.0, auto (default) or none."
    )
    profile: str = _setting(
        "full",
        _choice("full", "devel", "runtime", "driver"),
        "SIZE",
        "full (default), devel (no graphical tools), runtime (libraries) or driver.",
    )
    modulefiles: str = _setting(
        "auto",
        _matching(
            r"auto|none|(/\w[\w.+@-]*)+",
            "auto, none or an absolute path of plain names",
            lambda text: text.rstrip("/"),
        ),
        "DIR",
        "Where module files go: auto (default), none or a directory.",
    )
    amd_driver: str = _setting(
        "auto",
        _choice("auto", "keep", "kernel", "dkms"),
        "MODE",
        "auto (default), keep, kernel (the in-tree module) or dkms (AMD's).",
    )
    nvidia_driver: str = _setting(
        "auto", _version("470", "auto", "keep"), "BRANCH", "auto (default), keep, a branch or a version."
    )
    nvidia_modules: str = _setting(
        "auto", _choice("auto", "dkms", "signed"), "KIND", "auto (default), dkms, or Ubuntu's signed ones."
    )
    signing_key: str = _setting("", _text, "FILE", "The site's private key, for DKMS to sign modules with.")
    signing_certificate: str = _setting("", _text, "FILE", "Its certificate.")
    framework: tuple[str, ...] = _setting(
        (), _many(_framework), "NAME==VERSION", "A framework that the stack must suit; repeatable."
    )
    venv: str = _setting("", _host_path, "PATH", "Also install and verify the frameworks in this venv.")
    users: tuple[str, ...] = _setting(
        (), _many(_account), "NAMES", "Accounts that get access to the GPUs; default: the login user."
    )
    amd_mirror: str = _setting("", _mirror, "URL", "Replaces repo.radeon.com and AMD's other sites.")
    nvidia_mirror: str = _setting("", _mirror, "URL", "Replaces https://developer.download.nvidia.com.")
    pip_mirror: str = _setting("", _mirror, "URL", "One package index that replaces every wheel index.")
    trusted_keys: tuple[str, ...] = _setting(
        (), _many(_fingerprint), "FINGERPRINTS", "Keys accepted beside the vendors' own."
    )
    download: str = _setting(
        "host", _choice("host", "controller"), "WHO", "host (default), or controller: once for all hosts."
    )
    proxy: str = _setting("", _url("http", "https"), "URL", "Proxy for every fetch.")
    no_proxy: tuple[str, ...] = _setting(
        (), _many(_matching(r"[A-Za-z0-9_.:/*-]+", "a host or domain")), "HOSTS", "Hosts fetched directly."
    )
    reboot: bool = _setting(False, parse_boolean, "", "Reboot when a driver or a kernel needs it.")
    upgrade_kernel: str = _setting(
        "",
        _matching(
            r"newest|[0-9]+\.[0-9]+\.[0-9]+[-+][\w.+-]*\w", "newest, or a release as `uname -r` prints it"
        ),
        "RELEASE",
        "Install this kernel, or newest, with the driver's module.",
    )
    hold_kernel: bool | None = _setting(
        None, parse_boolean, "", "Keep routine upgrades from moving the kernel."
    )
    drain: str = _setting(
        "none", _choice("none", "slurm"), "SCHEDULER", "slurm: drain each node for its change."
    )
    slurm_controller: str = _setting(
        "", _text, "HOST", "The inventory's host on which scontrol runs; default: the node."
    )
    roles: tuple[str, ...] = _setting((), _many(_name), "NAMES", "Further roles to run.")
    container_runtime: tuple[str, ...] = _setting(
        (),
        _many(_choice("docker", "containerd", "none")),
        "NAMES",
        "Register the container toolkit with docker, containerd or none.",
    )
    roles_path: tuple[str, ...] = _setting((), _many(_text), "DIR", "Where your own roles live.")
    catalog: str = _setting("", _text, "FILE", "A YAML file that extends or overrides the catalog.")
    allow: tuple[str, ...] = _setting((), _many(_name), "CODE", "Override the blocker with this code.")

    @property
    def names_a_stack(self) -> bool:
        parts = {self.cudnn, self.amd_driver, self.nvidia_driver} - {"auto", "none", "keep"}
        return bool(self.rocm or self.cuda or self.framework or parts or self.profile == "driver")

    @property
    def asks_for_something(self) -> bool:
        return self.names_a_stack or bool(self.roles) or self.names_the_kernel

    @property
    def names_the_kernel(self) -> bool:
        return bool(self.upgrade_kernel) or self.hold_kernel is not None

    def without_kernel(self) -> "Settings":
        return replace(self, upgrade_kernel="", hold_kernel=None)

    def without_request(self) -> "Settings":
        """These settings, but asking for nothing to be installed."""
        drivers = {name: "auto" for name in ("amd_driver", "nvidia_driver") if getattr(self, name) != "keep"}
        defaults = {name: SETTINGS[name].default for name in REQUEST}
        return self.without_kernel().overlaid(defaults | drivers)

    def overlaid(self, values: Mapping[str, Any]) -> "Settings":
        """These settings with the parsed `values` on top."""
        return replace(self, **values)


SETTINGS = {setting.name: setting for setting in fields(Settings)}
REQUEST = ("rocm", "cuda", "cudnn", "profile", "framework", "venv", "roles", "container_runtime")
"""The settings that say what is to be installed, besides the drivers."""


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def as_flags(settings: Settings) -> list[str]:
    """The request, as a command line would have it. No setting that may hold a secret is among these."""
    values = {
        name: getattr(settings, name) for name in (*REQUEST, "amd_driver", "nvidia_driver", "upgrade_kernel")
    }
    return [
        f"{flag_of(name)} {shlex.quote(value if isinstance(value, str) else ','.join(value))}"
        for name, value in values.items()
        if value != SETTINGS[name].default
    ]


def parse_setting(name: str, value: Any, where: str = "") -> Any:
    """The value of the setting `name` in its one proper spelling. Nothing at all means the default."""
    if name not in SETTINGS:
        raise InputError(f"there is no setting {name!r}.{suggest(name, SETTINGS)}", where)
    setting = SETTINGS[name]
    if value is None or value == "":
        return setting.default
    try:
        return setting.metadata["parse"](value)
    except ValueError as error:
        raise InputError(f"{name}: {error}", where) from None
