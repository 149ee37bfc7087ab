"""One node's drain. Its reason is the only record, so that a later run can take over from a killed one."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gpuprov.core.errors import HostError
from gpuprov.core.findings import Finding, blocker
from gpuprov.core.runtime import call
from gpuprov.fleet.slurm.client import Client, JobShell, SlurmController, last_lines
from gpuprov.fleet.slurm.state import PREFIX, SQUEUE_FORMAT, Job, Node, describe, parse_jobs, parse_node
from gpuprov.host.session import Session

WAITING = "waiting for its jobs"
"""The one reason under which the node is unchanged, and may go back into service unverified."""
CHANGING = "being changed"

_POLL_SECONDS = 2
_ANSWER_POLL_SECONDS = 0.3
_MAX_REASON = 200


class Drain:
    def __init__(self, name: str, controller: SlurmController | None) -> None:
        self.name, self._controller = name, controller
        self.reason = ""
        """gpuprov's reason, as last read or written. Empty unless gpuprov has drained the node."""
        self.foreign_reason = ""
        self.is_reserved = False
        self._reservation = f"gpuprov-{name}"

    @classmethod
    def of(cls, session: Session, controller: SlurmController | None) -> "Drain | None":
        """None for a host that is no node, such as a login host in the same inventory."""
        frames = session.ask_runtime("gp_report_slurm_node")
        if "slurmd" not in frames:
            return None
        client, hostname = Client(session, controller), "".join(frames.texts("hostname"))
        candidates = dict.fromkeys([hostname.partition(".")[0], hostname, session.host.name])
        for candidate in candidates:
            names = client.ask("scontrol", "show", "aliases", candidate).splitlines()[-1:]
            if len(nodes := "".join(names).split()) == 1:
                return cls(nodes[0], controller)
        if parse_node(client.attempt("scontrol", "show", "node", session.host.name).output):
            return cls(session.host.name, controller)
        raise HostError("slurm-failed", f"Slurm has no single node for the host {' or '.join(candidates)}")

    def read(self, session: Session) -> Node:
        text = self._client(session).ask("scontrol", "show", "node", self.name)
        if not (node := parse_node(text)):
            raise HostError("slurm-failed", f"scontrol gives no state for {self.name}: {text.strip()[:200]}")
        self.reason = node.reason.removeprefix(PREFIX) if node.is_ours else ""
        self.foreign_reason = (node.reason or "no reason given") if node.is_foreign else ""
        return node

    def take_over(self, session: Session) -> None:
        """Reads the node. One that a killed run left in our reservation is drained again."""
        self.read(session)
        self.end_reservation(session)

    def jobs(self, session: Session) -> list[Job] | None:
        """None when the node is idle."""
        node = self.read(session)
        listing = ("squeue", "--all", "--noheader", f"--nodelist={self.name}", f"--format={SQUEUE_FORMAT}")
        jobs = parse_jobs(self._client(session).ask(*listing))
        return jobs if jobs or node.is_occupied else None

    def mark(self, session: Session, reason: str) -> None:
        """Drains the node. That would silently replace someone else's reason, so it is read first."""
        reason = " ".join(session.log.scrub(reason).split())[:_MAX_REASON].strip()
        node = self.read(session)
        if not node.is_foreign and (reason != self.reason or "DRAIN" not in node.states):
            self.reason = reason
            self._update(session, "state=drain", f"reason={PREFIX}{reason}")

    def empty(self, session: Session, reason: str, is_called_off: Callable[[], bool]) -> list[Finding]:
        """Drains the node, and waits for its jobs as long as `--wait` says."""
        deadline, has_answered = time.monotonic() + session.options.wait, False
        while True:
            is_last = time.monotonic() >= deadline or is_called_off()
            try:
                # In every round, as someone may have resumed it.
                self.mark(session, reason)
                jobs = self.jobs(session)
            except HostError as error:
                # In hours of waiting, slurmctld may well be restarted.
                if is_last or not has_answered or error.code != "slurm-failed":
                    raise
                session.phase(f"waiting for Slurm: {error.message}")
            else:
                if jobs is None or is_last:
                    return [] if jobs is None else [busy(jobs)]
                has_answered = True
                session.phase(f"waiting for Slurm's jobs: {describe(jobs)}")
            session.pause(_POLL_SECONDS)

    def restart_slurmd(self, session: Session) -> None:
        """slurmd reads the GPUs only when it starts."""
        session.phase("restarting slurmd")
        done = session.shell.run(call("systemctl", "restart", "slurmd"))
        if done.status:
            raise HostError("slurm-failed", f"slurmd did not restart: {last_lines(done)}")

    def resume(self, session: Session, *, await_answer: bool) -> None:
        """Resuming succeeds with slurmd dead, and fails until slurmd has registered all its GPUs."""
        session.phase("resuming")
        deadline, refusal = time.monotonic() + session.options.timeout, ""
        while True:
            node = self.read(session)
            if node.is_foreign or node.is_in_service or not (node.is_ours or await_answer):
                return
            if time.monotonic() >= deadline:
                state = "+".join(sorted(node.states))
                raise HostError("slurm-failed", f"{self.name} is {state} after its resume{refusal}")
            if node.is_ours:
                update = ("scontrol", "update", f"nodename={self.name}", "state=resume")
                done = self._client(session).attempt(*update)
                refusal = f": {last_lines(done)}" if done.status else ""
            session.pause(_ANSWER_POLL_SECONDS)

    @contextmanager
    def reserved(self, session: Session) -> Iterator[JobShell]:
        """A drained node runs nothing, so it is resumed inside a reservation that keeps other jobs off it."""
        node, client = self.read(session), self._client(session)
        self.restart_slurmd(session)
        # The reservation never expires, so that a killed run does not hand an unverified node to the queue.
        terms = ("users=root", "starttime=now", "duration=infinite", "flags=maint,ignore_jobs")
        name = f"reservationname={self._reservation}"
        self.is_reserved = True
        client.ask("scontrol", "create", "reservation", name, f"nodes={self.name}", *terms)
        srun = [
            *("srun", "--quiet", "--chdir=/", "--ntasks=1", "--time=60", "--immediate=60"),
            *(f"--reservation={self._reservation}", f"--nodelist={self.name}"),
            *(f"--partition={partition}" for partition in node.partitions[:1]),
            *([f"--gres=gpu:{node.gpus}"] if node.gpus else []),
        ]
        # A job takes long, and must not keep the shared connection from the other nodes.
        own = self._controller and SlurmController(self._controller.host)
        try:
            self.resume(session, await_answer=True)
            yield JobShell(Client(session, own), srun)
        finally:
            if own:
                own.close()
            self.end_reservation(session)

    def end_reservation(self, session: Session) -> None:
        """Leaves the node drained."""
        client = self._client(session)
        shown = client.attempt("scontrol", "show", "reservation", self._reservation)
        if f"ReservationName={self._reservation} " in shown.output:
            self.mark(session, CHANGING)
            deadline = time.monotonic() + session.options.timeout
            delete = ("scontrol", "delete", f"reservationname={self._reservation}")
            # Slurm refuses while the last job is completing.
            while (done := client.attempt(*delete)).status:
                if time.monotonic() >= deadline:
                    raise HostError("slurm-failed", f"{self._reservation} stays: {last_lines(done)}")
                session.pause(_ANSWER_POLL_SECONDS)
        self.is_reserved = self.is_reserved and shown.status != 0 and "not found" not in shown.output

    def _update(self, session: Session, *fields: str) -> None:
        self._client(session).ask("scontrol", "update", f"nodename={self.name}", *fields)

    def _client(self, session: Session) -> Client:
        return Client(session, self._controller)


def busy(jobs: list[Job]) -> Finding:
    remedy = "Pass a --wait that outlasts them, or run again when they have ended."
    return blocker("slurm-busy", f"Slurm has jobs on it: {describe(jobs)}", remedy)
