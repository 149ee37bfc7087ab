"""Draining the nodes of a Slurm cluster for a change."""
