gpu-unsupported:
  cause: The release is known to fail on a GPU of the host, is older than the GPU, or has dropped it. gfx803 installs ROCm 3.7 and later cleanly and then computes wrong results.
  remedy: Take the release that the finding names; `gpuprov explain --gpu NAME` lists them all.
gpu-unofficial:
  cause: The vendor does not support the GPU with this release, or has deprecated it, but it is known or likely to work.
  remedy: Run `gpuprov verify --compute` before you trust its results.
gpu-unknown:
  cause: The PCI id of an AMD or NVIDIA GPU is not in the catalog, so no release is checked against it.
  remedy: Add the id to its target in a `--catalog` file.
gpu-override-conflict:
  cause: One GPU needs `HSA_OVERRIDE_GFX_VERSION`, and that value would be wrong for another GPU of the host.
  remedy: Set the variable for each job, together with `ROCR_VISIBLE_DEVICES`.
gpu-passed-through:
  cause: A card is bound to vfio-pci, so it belongs to a virtual machine. gpuprov treats the host as if it lacked that card.
  remedy: None is needed. Run gpuprov in the virtual machine, or unbind the card to use it on the host.
no-gpu:
  cause: The host has no AMD or NVIDIA GPU, or none was named with `--gpu`. It gets the user space and no driver.
  remedy: None is needed for a build host. Otherwise check that the card is seated or passed through.
pcie-atomics:
  cause: The kernel skipped an AMD card because its slot or CPU lacks PCIe atomics.
  remedy: Move the card to a PCIe 3.0 slot that is wired to the CPU. No ROCm version helps.
os-unsupported:
  cause: The catalog does not know the operating system.
  remedy: Use a listed system, or add this one to the `releases` of a system whose packages it takes, in a `--catalog` file.
os-unofficial:
  cause: The vendor does not list the release for this system or minor version, but its packages are there. Pop!_OS and Linux Mint get those of their Ubuntu.
  remedy: Run `gpuprov verify --compute` afterwards.
packages-unconfirmed:
  cause: The catalog infers that the vendor has these packages for the system, but they have not been seen.
  remedy: Run `gpuprov plan`. The repository's index decides, before anything is changed.
arch-unsupported:
  cause: The host is not x86_64.
  remedy: Install the vendor's packages by hand.
manager-unsupported:
  cause: The host lacks apt or dnf. A minimal UBI image has only microdnf.
  remedy: Run `microdnf install dnf findutils util-linux shadow-utils`, or use the standard image.
not-published:
  cause: The vendor has no packages of this release or driver branch for the system.
  remedy: Take one of the releases or systems that the finding lists.
key-unconfirmed:
  cause: No public source confirms the fingerprint of the repository's signing key, and gpuprov trusts no key merely because the repository serves it.
  remedy: Get the fingerprint from the vendor, or from `gpg --show-keys` on a copy that you trust, and pass it with `--trusted-keys`.
dependency-unlikely:
  cause: The release needs packages of RHEL that a UBI without a subscription very likely cannot get.
  remedy: Use a subscribed host with CRB, or Rocky or Alma Linux; or install that rpm first; or take ROCm 6.1 or later.
borrowed-repository:
  cause: The packages exist only for an older system, and come from its repository for this one transaction.
  remedy: Run `gpuprov verify --compute` afterwards. The finding says how sure the pairing is.
compiler-too-new:
  cause: The system has no gcc old enough for the toolkit's nvcc. Programs that are already built still run.
  remedy: Compile elsewhere, or take a newer toolkit.
toolkit-missing:
  cause: NCCL, a container runtime or AMD's driver is asked for without the toolkit that it goes with.
  remedy: Add `--cuda` or `--rocm`; `auto` will do.
patch-inexact:
  cause: A patch of CUDA is named. NVIDIA's meta packages set only lower bounds, so their components come in the newest builds of the release.
  remedy: Name only the release, and use a lock to reproduce exact packages.
other-toolkits:
  cause: The host has CUDA toolkits that gpuprov did not install. They stay.
  remedy: Remove them by hand if nothing needs them.
distribution-stack:
  cause: The host has the distribution's own build of ROCm or CUDA, in `/usr`. gpuprov shows it, but pins, locks and checks only the vendors' releases.
  remedy: None is needed to keep it. Beside AMD's release, remove its programs and headers.
other-packager:
  cause: The host has a driver or a toolkit from a third party, such as a PPA, Lambda Stack, System76, RPM Fusion or ELRepo.
  remedy: None is needed. `apply` keeps a driver that suffices; it replaces another whole, or says why it cannot.
firmware-missing:
  cause: The host lacks the firmware of AMD's cards, as Debian and cloud images do. gpuprov installs it.
  remedy: The card starts only after a reboot. Debian has the package in the component `non-free-firmware`.
release-unknown:
  cause: The ROCm or CUDA release that is installed, or that a lock names, is not in the catalog.
  remedy: Add it with a `--catalog` file, or apply a release that is listed.
releases-conflict:
  cause: Two releases of a list cannot be on one host. CUDA 10.1 and 10.2 share a package, and ROCm's layout changed with 7.11.
  remedy: Leave one of them out.
kernel-unsupported:
  cause: The DKMS module is known or expected not to build for the running kernel or another installed one. DKMS builds for all, and one failure stops the package manager half-way. Debian's cloud kernel can load no amdgpu at all.
  remedy: Use `--amd-driver kernel`, or remove the kernel that the finding names.
kernel-not-default:
  cause: The boot loader is set to another kernel than the one that `--upgrade-kernel` asks for, or a newer one is installed. gpuprov does not change that choice.
  remedy: Set GRUB_DEFAULT=0 and run update-grub, or on EL run `grubby --set-default`; or remove the newer kernel.
kernel-too-old:
  cause: The kernel's own amdgpu is too old to compute on the card.
  remedy: Install a newer kernel, or use `--amd-driver dkms`.
kernel-unconfirmed:
  cause: The running kernel is the first that the catalog gives for the card, or the last for the DKMS module, and that value was inferred.
  remedy: Run `gpuprov verify --compute` afterwards. If the module does not build, use `--amd-driver kernel`.
secure-boot:
  cause: Secure Boot is on and the key that DKMS signs with is not enrolled, so a new module would not load.
  remedy: Enrol the key at the console, pass --signing-key and --signing-certificate of a trusted pair, or on Ubuntu use --nvidia-modules signed.
driver-too-old:
  cause: The NVIDIA driver that is kept or asked for is older than the toolkit needs.
  remedy: Use `--nvidia-driver auto`, or an older toolkit. In a container, update the driver of the machine.
driver-unsuitable:
  cause: The NVIDIA driver's branch or flavour does not drive a GPU of the host, or no one driver suits them all. Or AMD pairs no driver with every ROCm release of a list.
  remedy: Use `--nvidia-driver auto`. Cards that need different drivers need different hosts.
driver-minor-compatibility:
  cause: The NVIDIA driver is older than the toolkit's own. Compiled programs run; PTX from that toolkit does not.
  remedy: If you need PTX, name a newer branch with `--nvidia-driver`, where the card has one.
driver-unproven:
  cause: AMD's DKMS driver on the host is further from the ROCm release than AMD tests.
  remedy: Apply with `--amd-driver auto`.
driver-missing:
  cause: The host has an NVIDIA GPU and no driver, and gpuprov is not to install one or cannot. Or AMD's container toolkit is asked for before amdgpu is loaded.
  remedy: Use `--nvidia-driver auto`. For a container, install the driver on the machine.
driver-runfile:
  cause: NVIDIA's driver was installed from a runfile. It cannot be pinned, and packages would write over it.
  remedy: Remove it with `nvidia-uninstall`, or use `--nvidia-driver keep`.
driver-precompiled:
  cause: NVIDIA's driver has modules that are built for one kernel, such as Ubuntu's signed ones. Those for a new kernel often need a new version of the driver, so a pin would leave that kernel without any.
  remedy: Leave it unpinned, as `apply` does, and reboot after an upgrade that moves it.
driver-mismatch:
  cause: NVIDIA's libraries were upgraded under the loaded module, often by unattended upgrades, and new jobs fail. Or NVML's rpm is of another version than the driver, and nvidia-smi fails.
  remedy: Reboot when the running jobs are done, then apply, which pins the whole driver.
driver-not-loaded:
  cause: The GPU's kernel module is not loaded, and no reboot is owed that would explain it.
  remedy: Follow the finding, which names the cause where the host shows one.
module-blocked:
  cause: A line in modprobe.d, or the kernel's command line, keeps the driver's module from loading at boot.
  remedy: Remove what the finding names before you reboot, unless you load the module by hand on purpose.
dkms-orphan:
  cause: A module's entry in `/var/lib/dkms` has lost its source. DKMS then fails for every module.
  remedy: Delete the directory that the finding names.
driver-foreign:
  cause: NVIDIA's driver on the host is another packager's, or a vGPU guest's, and cannot be replaced safely by NVIDIA's packages.
  remedy: Use `--nvidia-driver keep` with a toolkit that it serves. A packaged one can also be removed whole first.
next-kernel-no-module:
  cause: The kernel that boots next has no module from the installed driver.
  remedy: Before the reboot, run the `apply` that the finding names. It installs the headers and builds the module.
cudnn-unavailable:
  cause: NVIDIA made no build of this cuDNN for the toolkit.
  remedy: Take one of the builds that the finding lists, or `--cudnn auto`.
cudnn-unproven:
  cause: The catalog has not seen this cuDNN for the toolkit, or the build was made with another toolkit that it also serves.
  remedy: None is needed. If the repository lacks it, the refusal lists what it has.
cudnn-missing:
  cause: A framework needs cuDNN, and the setting is `none`.
  remedy: Use `--cudnn auto`, unless the framework brings its own.
cudnn-mismatch:
  cause: The installed cuDNN is the build for another CUDA, as happens when an upgrade moves it.
  remedy: Apply the toolkit again, which installs and pins its build.
cudnn-duplicate:
  cause: The host has several copies of cuDNN. The finding says which the loader finds and who owns each.
  remedy: Remove the copies that you do not want; gpuprov never deletes what no package owns.
cudnn-unowned:
  cause: A cuDNN was placed by hand. It is the only one, or it lies in a toolkit that is to get its own.
  remedy: Remove it, then apply.
framework-mismatch:
  cause: A framework that is asked for, or is in the venv, is built for another toolkit, release or cuDNN.
  remedy: Take the pair that the finding names, or give only `--framework` and let gpuprov choose.
framework-unproven:
  cause: The framework is built for an older toolkit of the same major version.
  remedy: Leave `--cuda` out to get the toolkit that it was built for, where the system has that one. Or check it with `verify` and `--venv`.
python-unsupported:
  cause: The framework has no wheel for the venv's Python, or for any Python that the system offers.
  remedy: Take the version that the finding names, or create the venv with another Python.
mixed-releases:
  cause: The installed ROCm packages belong to more than one release, as after an upgrade in place.
  remedy: Apply one release, which replaces the whole stack.
files-missing:
  cause: ROCm's directory was deleted under its packages, or its libraries are installed only for other GPUs than the host's.
  remedy: Apply the release again.
link-wrong:
  cause: "`/opt/rocm` or `/usr/local/cuda` is gone, or leads to another tree than that of the installed release."
  remedy: Apply the release again.
drift:
  cause: The host differs from its settings, or a pinned package has moved or lost its pin.
  remedy: Apply the release again.
sibling-differs:
  cause: The host's GPUs, system, kernel, driver or packages differ from those of others in its group. Hosts in no group are compared only if they have the same models of GPU and the same request.
  remedy: Run `gpuprov lock` on a good host and `gpuprov apply --lock` on the rest.
