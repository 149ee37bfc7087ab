"""Runs a job on the selected hosts, with progress and questions at the terminal."""

from collections.abc import Sequence

from gpuprov.cli.options import Passwords
from gpuprov.cli.progress import Progress
from gpuprov.cli.terminal import TerminalPrompter, ask_secret, is_interactive, terminal_restored
from gpuprov.fleet.rollout import Observer, roll_out
from gpuprov.fleet.targets import Target
from gpuprov.host.jobs import Job
from gpuprov.host.options import Options
from gpuprov.host.result import Report
from gpuprov.transport.connect import Connector


def run_job(
    targets: Sequence[Target], job: Job, options: Options, passwords: Passwords, *, verbose: bool
) -> Report:
    progress = Progress(len(targets), verbose=verbose)
    prompter = TerminalPrompter(progress.paused)
    connector = Connector(
        timeout=options.timeout,
        prompter=prompter if is_interactive() else None,
        password=ask_secret("SSH password") if passwords.ask_pass else "",
        become_password=ask_secret("sudo password") if passwords.ask_become_pass else "",
    )
    with terminal_restored(), progress.shown():
        try:
            return roll_out(job, targets, options, connector, Observer(progress.on_phase, progress.on_result))
        finally:
            prompter.end_line()
