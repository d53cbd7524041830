"""What every command shares: results on stdout, findings on stderr, and the exit status."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

import click

from tfgen.findings import Finding, InputError, TfgenError

EXIT_FAULTS = 1
EXIT_INTERRUPTED = 130
EXIT_PIPE_CLOSED = 141


def print_output(text: str | bytes) -> None:
    """As UTF-8 whatever the locale, since other programs read it."""
    if sys.stdout is None:
        raise TfgenError("standard output is closed")
    content = text if isinstance(text, bytes) else text.encode(errors="surrogateescape")
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()


def print_findings(findings: Sequence[Finding]) -> None:
    if findings:
        from tfgen.checks.reports.text import findings_text

        click.echo(findings_text(findings, wants_colour(sys.stderr)), err=True, nl=False)


def wants_colour(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and not os.environ.get("NO_COLOR")


@contextmanager
def reporting_failures() -> Iterator[None]:
    """Ends the process with a message, or quietly, on every failure that is not a bug."""
    try:
        yield
    except InputError as error:
        print_findings(error.findings)
        sys.exit(EXIT_FAULTS)
    except BrokenPipeError:
        # Python flushes stdout again on exit, and would report the closed pipe then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(EXIT_PIPE_CLOSED)
    except (TfgenError, OSError) as error:
        click.echo(f"tfgen: error: {error}", err=True)
        sys.exit(EXIT_FAULTS)
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)
