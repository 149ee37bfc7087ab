"""`--help` under headings, for the commands that have dozens of options."""

import click

_SECTIONS = {
    "Which hosts": "inventory limit local list_hosts extra_vars vault_password_file ask_vault_pass",
    "The stack": (
        "rocm cuda cudnn profile framework venv amd_driver nvidia_driver lock_file update "
        "modulefiles container_runtime users catalog allow"
    ),
    "Your own roles": "roles roles_path tags skip_tags",
    "Kernel and boot": "reboot upgrade_kernel hold_kernel nvidia_modules signing_key signing_certificate",
    "Rollout": (
        "serial canary max_fail forks wait drain slurm_controller before_change after_change "
        "timeout lock_timeout reboot_timeout"
    ),
    "Checks": "verify compute repeat junit",
    "Downloads": (
        "download bundle download_only max_downloads cache_limit amd_mirror nvidia_mirror pip_mirror "
        "trusted_keys proxy no_proxy"
    ),
    "Login": "user private_key ask_pass ask_become_pass become",
    "Output": "diff verbose as_json",
}


class SectionedCommand(click.Command):
    """Options that no section lists are the command's own, and come first."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = {each.name: row for each in self.get_params(ctx) if (row := each.get_help_record(ctx))}
        sections = {
            title: [records.pop(name) for name in names.split() if name in records]
            for title, names in _SECTIONS.items()
        }
        for title, rows in {"Options": list(records.values()), **sections}.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows, col_max=24)
