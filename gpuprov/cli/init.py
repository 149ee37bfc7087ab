"""`gpuprov init`: a first inventory to edit."""

import shlex
from pathlib import Path

import click

from gpuprov.cli.console import cell, out
from gpuprov.cli.json_output import print_json
from gpuprov.cli.options import json_option
from gpuprov.core.errors import InputError
from gpuprov.core.resources import TEMPLATES


@click.command("init")
@click.argument("file", default="lab.yml", type=click.Path(path_type=Path))
@json_option
def command(file: Path, as_json: bool) -> None:
    """Write a commented starter inventory.

    FILE is lab.yml unless you name another. An existing file is never overwritten.
    """
    if file.suffix.lower() in (".ini", ".json", ".toml"):
        raise InputError("the starter inventory is YAML; choose a name that ends in .yml", str(file))
    starter = (TEMPLATES / "starter-inventory.yml").read_bytes()
    try:
        with file.open("xb") as target:
            target.write(starter)
    except FileExistsError:
        raise InputError("already exists, and was left as it is. Name another file.", str(file)) from None
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", str(file)) from error
    if as_json:
        print_json({"file": str(file)})
        return
    out().print(cell(f"Wrote {file}. Put your hosts in it, then see what they have:"), soft_wrap=True)
    out().print(cell(f"  gpuprov status -i {shlex.quote(str(file))}", "bold"), soft_wrap=True)
