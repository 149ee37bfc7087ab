"""The test phase: which packages and which steps are not as asked. It contacts no repository."""

import time
from dataclasses import dataclass

from gpuprov.core.frames import Frames
from gpuprov.core.runtime import in_one_write
from gpuprov.host.session import Session
from gpuprov.packages.convergence import Divergence, divergence
from gpuprov.steps.program import Program


@dataclass(frozen=True)
class Tests:
    packages: Divergence
    pending: tuple[int, ...]
    """The indexes of the calls whose test did not pass."""
    frames: Frames

    @property
    def passed(self) -> bool:
        return not (self.packages or self.pending)


def run_tests(session: Session, program: Program, *, after_change: bool = False) -> Tests:
    """The packages are tested as the last probe saw them."""
    rules, facts = program.transaction.rules_on(session.facts)
    tomorrow = f"GP_TOMORROW={time.time() + 86400:.0f}\n"
    frames = session.ask(program.standalone(tomorrow + in_one_write(program.all_tests())))
    # A test that did not report has not passed.
    pending = (index for index in range(len(program.calls)) if f"{index}\tok" not in frames.texts("step"))
    return Tests(divergence(rules.after_change() if after_change else rules, facts), tuple(pending), frames)
