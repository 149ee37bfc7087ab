"""A Dockerfile for the user space, from the templates in templates/export/dockerfile."""

import re

from gpuprov.catalog.span import without_epoch
from gpuprov.core.errors import InputError
from gpuprov.core.resources import TEMPLATES
from gpuprov.core.yamlfile import load_yaml
from gpuprov.export.docker_steps import run_of, runs_of
from gpuprov.export.packages import PackageLists
from gpuprov.export.request import Resolved
from gpuprov.export.script import variables_of
from gpuprov.export.steps import split_calls
from gpuprov.export.templating import render_template
from gpuprov.steps.kinds.repository import keep_repository

# A RUN is one argument of a shell, and Linux takes 131,072 bytes for one.
_MAX_RUN_BYTES = 130_000


def dockerfile(resolved: Resolved, base: str) -> str:
    stack, program = resolved.context.stack, resolved.program
    if base and not re.fullmatch(r"\w[\w.:/@+-]*", base, re.A):
        raise InputError(f"{base!r} is not the name of an image", "--base")
    image = base or load_yaml(TEMPLATES / "export/images.yml").get(stack.os)
    if not image:
        raise InputError(f"no official image is known for {stack.os}; name one", "--base")
    variables = variables_of(resolved)
    packages: PackageLists = variables["packages"]
    if packages.names_kernels or any(each.kind == "module" for each in program.calls):
        raise InputError("a role asks for a kernel's module or headers, and an image has no kernel")
    # A borrowed repository is added like any other, and is removed once the packages are in.
    calls = [
        (repository, each)
        for step, repository in program.transaction.repositories
        for each in keep_repository(step, repository, program.transaction.manager, program.arch)
        if each.kind != "absent"
    ]
    locked = [
        f"{name}={version}" for versions in resolved.lock.values() for name, version in versions.items()
    ]
    unlocked = [spec for spec in packages.wanted if spec not in locked]
    text = render_template(
        "dockerfile/Dockerfile.j2",
        **variables,
        image=image,
        own_base=bool(base),
        stack=stack,
        uses_https=any(
            url.startswith("https:") for each in packages.repositories for url in (each.url, each.key_url)
        ),
        cudnn_version=_cudnn_version(resolved),
        key_paths={repository.name: each.arguments[0] for repository, each in calls if each.kind == "key"},
        sources=[run_of(each) for _, each in calls if each.kind == "file"],
        borrowed_files=[each.arguments[0] for repository, each in calls if not repository.stays],
        borrowed_keys=_borrowed_keys(packages),
        locked=[spec for spec in packages.wanted if spec in locked],
        names=[spec.partition("=")[0] for spec in unlocked],
        optional_names=[spec.partition("=")[0] for spec in packages.optional],
        patterns=[
            (name, glob)
            for name, _, glob in (
                spec.partition("=") for spec in (*unlocked, *packages.optional, *packages.limits)
            )
            if glob not in ("", "*")
        ],
        steps=list(runs_of(split_calls(program)[1], program.transaction.manager, packages.handlers)),
    )
    if any(len(line) > _MAX_RUN_BYTES for line in text.replace("\\\n", "").split("\n")):
        raise InputError(
            f"a step is past the limit of {_MAX_RUN_BYTES:,} bytes for one RUN; "
            "use `export script --container`, and COPY that"
        )
    return text


def _borrowed_keys(packages: PackageLists) -> list[str]:
    kept = {key for each in packages.repositories if each.stays for key in each.fingerprints}
    return sorted({key for each in packages.repositories for key in each.fingerprints} - kept)


def _cudnn_version(resolved: Resolved) -> str:
    """cuDNN's version for the image's ENV: in full from a lock, or else the request's leading numbers."""
    cudnn = resolved.context.stack.default_cudnn
    if not cudnn:
        return ""
    locked = resolved.lock.get(cudnn.pin or "cudnn", {}).get(cudnn.runtime_package, "")
    return without_epoch(locked).rpartition("-")[0] or cudnn.version
