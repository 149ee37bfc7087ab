"""The `gpuprov` command: finds a subcommand, and turns errors into messages and exit codes."""

import gc
import io
import os
import signal
import sys
from importlib import import_module
from typing import NoReturn

import click

from gpuprov import __version__
from gpuprov.core.errors import GpuprovError, InputError, suggest
from gpuprov.core.redact import printable

# Loaded on use, so that `--help` and the offline commands start quickly.
_COMMANDS = {
    "apply": ("hosts:apply", "Install, pin or downgrade a stack, then verify it."),
    "plan": ("hosts:plan", "Show what apply would change, and every blocker."),
    "verify": ("hosts:verify", "Check that hosts have the stack and that it works."),
    "status": ("status:status", "Show what each host has, and what is wrong with it."),
    "remove": ("hosts:remove", "Take ROCm or CUDA off, with its sources and pins."),
    "lock": ("hosts:lock", "Record the exact packages, for apply --lock."),
    "rollback": ("history:rollback", "Go back to the packages before the last change, or an earlier one."),
    "history": ("history:history", "Show who changed what on each host."),
    "adopt": ("adopt:adopt", "Pin what each host has, and move no package."),
    "bundle": ("bundle:bundle", "Put all that hosts need into one file, for an air gap."),
    "cache": ("bundle:cache", "Show or clear the controller's downloads."),
    "explain": ("explain:command", "Say what goes with what, and why; offline."),
    "inventory": ("inventory:command", "Show the hosts, groups and settings as read."),
    "init": ("init:command", "Write a starter inventory."),
    "export": ("export:command", "Write user-data, a script or a Dockerfile."),
    "vagrant": ("vagrant:command", "Try a request on test VMs."),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, _, attribute = _COMMANDS[cmd_name][0].partition(":")
        command: click.Command = getattr(import_module(f"gpuprov.cli.{module}"), attribute)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _COMMANDS and not ctx.resilient_parsing and not args[0].startswith("-"):
            ctx.fail(f"No such command {args[0]!r}.{suggest(args[0], _COMMANDS)}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="gpuprov", message="%(prog)s %(version)s")
def gpuprov() -> None:
    """Put the right ROCm, or the right CUDA and cuDNN, on machines over SSH.

    \b
      gpuprov status -i lab.yml
      gpuprov plan   -i lab.yml --rocm 6.1
      gpuprov apply  -i lab.yml --cuda 11.8 --cudnn 8.6
    """


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code = gpuprov.main(prog_name="gpuprov", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        if "--json" not in sys.argv:
            error.show()
            sys.exit(error.exit_code)
        _fail(error.format_message(), error.exit_code)
    except GpuprovError as error:
        _fail(str(error), 2 if isinstance(error, InputError) else 1)
    except (click.Abort, KeyboardInterrupt):
        _fail("interrupted", 130)
    except BrokenPipeError:
        # Python would try the flush again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 1
    if code == 130:
        # A thread that is still in the middle of a handshake can abort an orderly exit.
        sys.stderr.flush()
        os._exit(code)
    # Python's last garbage collection would walk every imported module, for a fifth of a short run.
    gc.freeze()
    sys.exit(code if isinstance(code, int) else 0)


def _fail(message: str, code: int) -> NoReturn:
    from gpuprov.cli.console import cell, err
    from gpuprov.cli.json_output import print_json

    if "--json" in sys.argv:
        print_json({"error": printable(message)})
    err().print(cell("error: ", "bold red") + cell(message), soft_wrap=True)
    sys.exit(code)
