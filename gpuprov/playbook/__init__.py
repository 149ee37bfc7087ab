"""The Ansible task `gpuprov.gpu.stack`. Only Ansible imports this package."""
