#!/bin/sh
# DKMS's MAKE[0] for kernel $1 and version $2: one file, under the names of all of NVIDIA's modules.
set -eu
here=$(dirname "$0")
echo "$1" >>"$here/builds"
/usr/lib/lab/fault dkms build
mkdir one-file
cp "$here/nvidia.c" one-file
printf '%s\n' 'obj-m := nvidia.o' "ccflags-y := -DVERSION='\"$2\"'" >one-file/Kbuild
make -C "/lib/modules/$1/build" M="$PWD/one-file" modules
for name in nvidia nvidia-modeset nvidia-drm nvidia-uvm nvidia-peermem; do cp one-file/nvidia.ko "$name.ko"; done
