"""`command`: a shell script, with a test that says when it need not run."""

from dataclasses import dataclass

from gpuprov.steps import values
from gpuprov.steps.step import Action, Call, Step, argument

NEEDS_TEST = "a command needs a test, which succeeds when it need not run"


@dataclass(frozen=True, kw_only=True)
class Command(Action):
    run: str = argument(values.text, shell=True)
    test: str = argument(values.text, "", shell=True)

    def mistake(self, *, is_handler: bool) -> str:
        return "" if is_handler or self.test.strip() else NEEDS_TEST

    def calls(self, step: Step) -> list[Call]:
        if step.key:
            return [Call(step, "handler", (step.key, self._unless_done() if self.test.strip() else self.run))]
        return [Call(step, "command", (self.test, self.run))]

    def _unless_done(self) -> str:
        """A handler's test and command as one script. In an `if`, the shell would ignore the test's -e."""
        test = f"set +e\n(\nset -e\n{self.test}\n)\n[ $? != 0 ] || exit 0\nset -e\n"
        return test + self.run
