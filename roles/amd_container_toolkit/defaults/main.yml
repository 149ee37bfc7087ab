# At each upgrade and removal, the package's script deletes every vendor's CDI files and some of Docker's settings.
amd_toolkit_damages: [/etc/cdi, /etc/docker/daemon.json]
