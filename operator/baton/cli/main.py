"""The `baton` command."""

import click

from baton.cli.operator import operator


@click.group()
@click.version_option(package_name="baton")
def main() -> None:
    """Run Tekton pipelines."""


main.add_command(operator)
