change-failed:
  cause: The last change failed with packages half moved, and the previous stack has not come back.
  remedy: Run the apply again, or run rollback to bring the previous stack back.
change-running:
  cause: A gpuprov change is under way on the host.
  remedy: Run the same apply again, which follows it to its end.
change-stalled:
  cause: A change has logged nothing for an hour. It is never killed.
  remedy: Read its log on the host, end the process that hangs, and run again.
change-unfinished:
  cause: A change was cut short, by a power cut for instance.
  remedy: Run the same apply again, which finishes it from the files on the host.
check-failed:
  cause: A check of the host's state failed.
  remedy: Run status for the likely cause, and plan with the same request to see whether apply would mend it.
disk-space:
  cause: A file system has less room, or fewer inodes, than the change needs for the download, the packages, a module's build, the initramfs, logs or the rehearsal.
  remedy: Free that much space and run again.
files-left:
  cause: A replaced release's directory holds files that no package owns.
  remedy: They were left alone. Delete the directory if you do not need them.
first-boot-failed:
  cause: An exported script or user-data ended in a failure on this host.
  remedy: Read /var/log/gpuprov/first-boot.log, then apply the same request.
components-dropped:
  cause: The old release had a component that the new release does not publish under that name, or that cannot be installed on this host.
  remedy: If you need it, stay on the old release, or install its successor afterwards.
essential-removal:
  cause: The change would remove an Essential or protected package, the package manager or sshd. `--allow` does not override this.
  remedy: Change the request, or the role, so that the package can stay.
foreign-removal:
  cause: The change would remove a package that is no part of the stack.
  remedy: Remove or upgrade that package yourself, or pass --allow foreign-removal.
gpu-busy:
  cause: Processes are using the GPUs, or a release that is to change, and a change or a reboot would disturb them.
  remedy: Let them end, pass --wait 2h, or pass --allow gpu-busy.
kernel-unasked:
  cause: Precompiled modules are for a later kernel than the host has. It would arrive without its extra modules and headers, and boot next.
  remedy: Add --upgrade-kernel newest.
slurm-busy:
  cause: Slurm has jobs on the node. They have outlasted `--wait` under `--drain slurm`, or a reboot would kill them.
  remedy: Pass --drain slurm --wait 12h, or run again when they have ended.
gpu-use-unknown:
  cause: From inside a container, processes outside it cannot be seen.
  remedy: Make sure that nothing depends on this container's libraries.
host-busy:
  cause: Another gpuprov run has the host, or keeps changing it.
  remedy: Run again when it has ended, or raise --lock-timeout.
index-expired:
  cause: An index is past the Valid-Until that its publisher signed, so apt refuses it. No option of gpuprov's turns that check off.
  remedy: Check the host's clock. Then bring the mirror up to date, or make the bundle again from the same request.
internal-error:
  cause: A fault in gpuprov itself.
  remedy: Please report it with the host's log, which has the traceback.
interrupted:
  cause: The run was interrupted. A change that has begun finishes on the host.
  remedy: Run the same command again.
inventory:
  cause: The inventory says something that may not be meant.
  remedy: Run gpuprov inventory to see where each setting comes from.
key-expired:
  cause: A repository's signing key has expired.
  remedy: Check the host's clock. On a mirror, copy the vendor's renewed key.
key-untrusted:
  cause: A key file holds a key with an unknown fingerprint, or a package is not signed by a trusted key.
  remedy: If you re-sign your mirror, pass its fingerprint with --trusted-keys. Otherwise do not go on.
lock-mismatch:
  cause: The lock has no entry, or no single entry, that suits this host.
  remedy: Write the lock from one host with the same OS and kind of GPU.
lock-partial:
  cause: A part of the lock does not apply here, such as a driver in a container, or can no longer be had; or the lock leaves out a toolkit that came from no package.
  remedy: ""
locks-enabled:
  cause: dnf's versionlock plugin is switched off and has entries. Pinning switches it on.
  remedy: Delete the entries that should not apply, with dnf versionlock delete.
mirror-failed:
  cause: A repository is down, stalls, lacks a file or serves a corrupt one.
  remedy: Nothing was changed. Check the URL from the host, and the mirror and proxy settings.
no-rollback:
  cause: No change by gpuprov is recorded on this host, or none has the id that --to names.
  remedy: Ask for the release that you want with apply, or use remove.
package-failed:
  cause: A package's script, or a module build, failed during the change.
  remedy: Read the log, mend the cause and run again.
package-held:
  cause: A package that must change is held or version-locked, and not for this stack.
  remedy: Ask whoever holds it, or take it over with --allow package-held.
package-kept:
  cause: A package of the old release stays, because another package needs it.
  remedy: Remove both if you need neither.
path-owned:
  cause: A link is to take the place of a directory in which packages that stay have files. gpuprov never moves those.
  remedy: Remove those packages, or take a release that leaves the directory alone.
package-lock:
  cause: Another process held the package manager's lock for too long. It is never killed.
  remedy: Run again when it has ended, or raise --lock-timeout.
package-missing:
  cause: No repository has a wanted package in a wanted version.
  remedy: Ask for a version that exists, or complete the mirror. With a lock, --allow package-missing leaves it out.
package-unavailable:
  cause: No repository has an optional package, or it cannot be installed beside the rest.
  remedy: If a program misses it, enable the repository that has it and run apply --update.
packages-unconfigured:
  cause: An earlier installation of something else is half-finished.
  remedy: Run dpkg --configure -a, mend or remove the package if that fails, and run again.
path-in-the-way:
  cause: A directory stands where a role wants a file.
  remedy: Move it away.
probe-failed:
  cause: The host's shell could not run the probe, or could not list the packages.
  remedy: Check that sh, awk, and dpkg-query -W or rpm -qa work on the host.
read-only:
  cause: A file system that the change writes to is mounted read-only.
  remedy: Mount it writable and run again. If the kernel made it read-only after an error, check the disk first.
reboot-failed:
  cause: The host did not come back with a new boot id, or still owes a reboot.
  remedy: Look at its console, then run verify.
reboot-required:
  cause: The driver that is installed is not the one that is loaded.
  remedy: Reboot the host, or add --reboot to the apply.
record-format:
  cause: A record on the host has a format that this gpuprov does not know.
  remedy: Upgrade gpuprov.
repository-disabled:
  cause: A needed package is only in a repository that is disabled on the host, such as CRB or EPEL.
  remedy: Pass --allow repository-disabled to use it for this change only.
repository-skipped:
  cause: An optional repository did not answer.
  remedy: It matters only if a package is then missing.
restore-failed:
  cause: After a failed change, the previous stack could not be brought back.
  remedy: Mend the cause, then run apply again or run rollback.
restored:
  cause: After a failed change, the previous stack was brought back.
  remedy: ""
role-error:
  cause: A role has a mistake that shows only with this host's facts.
  remedy: Correct the role.
rollout-stopped:
  cause: More hosts failed than --max-fail allows, so this one was not changed.
  remedy: Mend the failed hosts and run again, or raise --max-fail.
solver-failed:
  cause: The package manager finds no way to satisfy the dependencies.
  remedy: Nothing was changed. Enable the repository that has the missing dependency.
source-failed:
  cause: One of the host's own package sources does not work.
  remedy: It matters only if a package is then missing.
sources-broken:
  cause: The package manager cannot read the host's own sources.
  remedy: Correct the file that it names.
stack-failed:
  cause: The packages installed, but what they must provide, such as a built module, is not there.
  remedy: Read the log, mend the cause and run again.
step-failed:
  cause: A role's step failed, or was still not as asked afterwards.
  remedy: Read the log, mend the cause and run again.
venv-occupied:
  cause: The path of the venv holds something other than a venv or a conda environment.
  remedy: Give --venv a venv, an empty directory or a path that does not exist yet.
user-unknown:
  cause: An account in the users setting does not exist on the host.
  remedy: Create the account, or take it out of --users.
adoption-inexact:
  cause: No request describes the adopted stack exactly, as when a meta package or a compiler is missing, or releases are mixed. The pins hold all the same.
  remedy: Read `plan` before the first `apply`, which brings the host in line.
tree-occupied:
  cause: Packages are to be unpacked in a directory that holds someone else's files, or is a link.
  remedy: Move it away.
