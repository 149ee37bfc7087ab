nvidia_devices: ["/dev/nvidia[0-9]*", /dev/nvidia-uvm]
# These programs always hold a card open, and do not count as jobs. The kernel cuts a program's name at 15 characters.
nvidia_idle_programs: [nvidia-persiste*, nv-fabricmanage*, nv-hostengine, nvidia-powerd, Xorg, Xwayland, gnome-shell]
