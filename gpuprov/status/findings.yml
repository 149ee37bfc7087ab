gpu-fabric:
  cause: A GPU has not joined the fabric that links it to the others, or that link has uncorrected errors.
  remedy: Read `journalctl -u nvidia-fabricmanager`, and restart that service or reboot.
gpu-link-narrow:
  cause: A GPU that is not saving power has fewer PCIe lanes than it and its slot can have.
  remedy: Reseat the card and its riser.
gpu-memory:
  cause: A GPU has uncorrected errors, or bad memory that is not yet out of use.
  remedy: Reboot, which resets the card. If it comes back, replace the card.
gpu-silent:
  cause: The program that reads the GPUs' health hangs or could not be started. A card that has locked up does that.
  remedy: Read `dmesg`, and reboot.
gpu-slowdown:
  cause: A GPU's hardware has cut its clocks, for heat or for want of power.
  remedy: Check its cooling and its power cables.
gpu-xid:
  cause: NVIDIA's driver has logged an error since the boot that points to the card, and not to a job.
  remedy: Reboot, which resets the card. If it comes back, give `nvidia-bug-report.sh`'s file to the card's supplier.
