"""`tfgen-krm`. It takes no option, since a function's config can pass arguments."""

import click

from tfgen.cli.process import prepare_process
from tfgen.cli.terminal import print_findings, print_output, reporting_failures
from tfgen.version import __version__


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="tfgen-krm")
@click.argument("config", required=False, type=click.Path(dir_okay=False))
def main(config: str | None) -> None:
    """Kustomize's generator, transformer and validator for TFJobs.

    Kustomize runs it for a TFJobGenerator, TFJobOverlay or TFJobValidator. As an exec function it
    reads a ResourceList. As a legacy plugin it is given the file CONFIG, and reads plain YAML.
    """
    prepare_process()
    from tfgen.documents import read_source
    from tfgen.hosts.kustomize import as_function, as_legacy_plugin

    with reporting_failures():
        stdin = read_source("-")
        text, findings = as_legacy_plugin(config, stdin) if config else as_function(stdin)
        print_findings(findings)
        print_output(text)


if __name__ == "__main__":
    main()
