hook-failed:
  cause: The command of `--before-change` or `--after-change` failed. After the first, the host is unchanged.
  remedy: Mend the command, and run again.
node-drained:
  cause: A node is out of Slurm's service after the run, since it failed, owes a reboot, or was drained by someone else.
  remedy: Mend the cause, and run again with --drain slurm, which verifies the node and resumes it.
slurm-failed:
  cause: One of Slurm's commands failed, Slurm does not know the host, or its slurmd does not answer.
  remedy: Check `scontrol ping` and slurmd on the node. If `scontrol` works only elsewhere, name that host with --slurm-controller.
variables-unwritten:
  cause: The host is pinned, and `adopt -o` has found a file for it that says something else. It replaces none.
  remedy: Add the variables to that file, or give -o another directory.
