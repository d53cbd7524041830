import sys
import textwrap
from contextlib import redirect_stderr
from io import StringIO
from typing import Any

import click

from tfgen.cli.options import api_option, job_file_options
from tfgen.cli.terminal import EXIT_INTERRUPTED, print_findings, print_output, reporting_failures
from tfgen.findings import InputError


@click.command("post-render")
@job_file_options
@api_option
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
def command(strict: bool, **options: Any) -> None:
    """Expand and check the jobs in a Helm chart, as its post-renderer.

    It reads the rendered chart from standard input. Other objects pass through unchanged.
    """
    print_output(_rendered(strict, **options))


def _rendered(strict: bool, **options: Any) -> str:
    from tfgen.documents import read_source
    from tfgen.hosts.helm import post_render

    text, findings = post_render(read_source("-"), **options)
    if strict and findings:
        raise InputError(findings)
    print_findings(findings)
    return text


@reporting_failures()
def helm4_plugin() -> None:
    """Helm 4 hides a plugin's stderr, so all that would go there goes into the output."""
    from tfgen.hosts.helm import as_refused_document

    with redirect_stderr(StringIO()) as report:
        text = _attempt(sys.argv[1:])
    if text is None:
        print_output(as_refused_document(report.getvalue()))
    else:
        comments = textwrap.indent(report.getvalue(), "# ", lambda line: True)
        print_output(text.replace("\n", f"\n{comments}", 1))


def _attempt(arguments: list[str]) -> str | None:
    try:
        with reporting_failures():
            return _rendered(**command.make_context("tfgen post-render", arguments).params)
    except click.ClickException as error:
        error.show()
    except SystemExit as ending:  # anything else has been reported
        if ending.code == EXIT_INTERRUPTED:
            raise
    return None


if __name__ == "__main__":
    helm4_plugin()
