"""`verify --compute`: known-answer work on every GPU, through the libraries that the roles installed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product, zip_longest

from gpuprov.core.errors import InputError
from gpuprov.core.resources import ROLES
from gpuprov.transport.shell import Runner
from gpuprov.vendors.stack import Stack
from gpuprov.verify.check import Check
from gpuprov.verify.compute_gpus import match_gpus
from gpuprov.verify.compute_output import Execution, Transcript, judge, read_transcript
from gpuprov.verify.compute_script import Recipe, load_recipe, login_script

TIME_LIMIT = 300
"""Seconds for one run. The first includes loading the libraries, which may compile their kernels."""

_PRECISIONS = ("fp32", "fp16")
_OPERATIONS = {
    "gemm": {"product": "matrix product"},
    "batchnorm": {"forward": "batch norm forward", "backward": "batch norm backward"},
}


def compute_checks(
    shell: Runner, stack: Stack, *, user: str, repeat: int, limit: int = TIME_LIMIT
) -> list[Check]:
    """One check per GPU, operation and precision. Whatever keeps the work from running is a failed check."""
    if repeat < 1:
        raise InputError(f"must be at least 1, not {repeat}", "--repeat")
    checks: list[Check] = []
    for role in stack.roles:
        directory = ROLES / role / "compute"
        for toolkit in stack.releases(role) if directory.is_dir() else ():
            recipe = load_recipe(directory, toolkit)
            checks += _RoleWork(shell, stack, toolkit.pin or role, recipe, user, repeat, limit).checks()
    return checks or [Check("compute", "failed", "nothing to compute with: the request names no GPU toolkit")]


@dataclass
class _RoleWork:
    shell: Runner
    stack: Stack
    role: str
    recipe: Recipe
    user: str
    repeat: int
    limit: int
    hung: set[int] = field(default_factory=set)

    def checks(self) -> Iterator[Check]:
        gpus, listing = self._find_gpus()
        yield from listing
        for program in _OPERATIONS if gpus else ():
            yield from self._check_program(program, gpus)

    def _find_gpus(self) -> tuple[list[int], list[Check]]:
        """The runtime's numbers for the GPUs to work on, and the checks on that list."""
        name = f"{self.role} compute: every GPU is seen"
        expected = [gpu for gpu in self.stack.gpus if gpu.vendor == self.recipe.vendor]
        if not expected:
            return [], [Check(name, "failed", f"the host has no {self.recipe.vendor.upper()} GPU")]
        transcript = self._run("devices", [["all"]])
        if trouble := transcript.error or transcript.executions[0].trouble(self.limit):
            return [], [Check(name, "failed", f"cannot list the GPUs as {self.user}: {trouble}")]

        slots = transcript.executions[0].reported("gpu")
        match = match_gpus(expected, slots)
        gpus = [gpu for gpu in range(len(slots)) if gpu not in match.foreign]
        detail = f"{self.user} sees {len(expected) - len(match.missing)} of {len(expected)}"
        if gpus:
            detail += ": " + ", ".join(f"GPU {gpu} at {slots[gpu]}" for gpu in gpus)
        if match.missing:
            detail += "; missing: " + ", ".join(f"{gpu.name} {gpu.slot}".strip() for gpu in match.missing)
            detail += "".join(f"; the login environment sets {setting}" for setting in transcript.variables)
        return gpus, [
            Check(name, "failed" if match.missing else "passed", detail),
            *(
                Check(f"{self.role} compute: GPU {gpu}", "skipped", f"{slots[gpu]} is no GPU of this stack")
                for gpu in match.foreign
            ),
        ]

    def _check_program(self, program: str, gpus: Sequence[int]) -> Iterator[Check]:
        binding = self.recipe.bindings[program]
        jobs = list(product(gpus, _OPERATIONS[program], _PRECISIONS))
        names = [
            f"{self.role} compute: GPU {gpu} {_OPERATIONS[program][operation]} {precision}"
            for gpu, operation, precision in jobs
        ]
        if binding.role and binding.role not in self.stack.roles and not self.stack.unpacked_cudnn:
            reason = f"needs {binding.library}, which the request leaves out"
            yield from (Check(name, "skipped", reason) for name in names)
            return
        live = [job for job in jobs if job[0] not in self.hung]
        transcript = self._run(program, [[*map(str, job), str(self.repeat)] for job in live])
        executions = dict(zip_longest(live, transcript.executions, fillvalue=Execution()))
        for name, job in zip(names, jobs, strict=True):
            execution = executions.get(job, Execution(status="abandoned"))
            if execution.status == "hang":
                self.hung.add(job[0])
            if transcript.error and job in executions:
                yield Check(name, "failed", f"cannot run {binding.library}: {transcript.error}")
            else:
                yield judge(name, job[0], execution, repeat=self.repeat, limit=self.limit)

    def _run(self, program: str, executions: Sequence[Sequence[str]]) -> Transcript:
        script = login_script(self.recipe, program, executions, user=self.user, limit=self.limit)
        return read_transcript(self.shell.run(script))
