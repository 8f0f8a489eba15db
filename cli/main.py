"""The `refledger` program: one place that prints results and turns errors into exit codes."""

import os
import shlex
import sys
from collections.abc import Sequence

import orjson
import typer

from ..schemas.errors import IntegrityError, RefledgerError
from . import auditing, reading, releasing, reviewing, serving, starting
from .commands import Exit, build
from .text import printable

GROUPS = [starting.GROUP, reviewing.GROUP, serving.GROUP, reading.GROUP, releasing.GROUP, auditing.GROUP]

_SHARED = {"--json": 1, "--ledger": 2, "--key": 2}
"""Options that every command takes, and how many words each is."""


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit code."""
    words = _command_first(list(arguments))
    try:
        return build(GROUPS, words)(words or ["--help"], prog_name="refledger", standalone_mode=False) or Exit.DONE
    except typer.TyperException as error:
        return _fail(words, f"{error.format_message()}\nFor the options, add --help.", Exit.BAD_INPUT)
    except (typer.Abort, KeyboardInterrupt):
        return _fail(words, "Stopped.", Exit.BAD_INPUT)
    except IntegrityError as error:
        return _fail(words, str(error), Exit.INTEGRITY)
    except (RefledgerError, OSError) as error:
        options: list[str] = getattr(error, "options", [])
        shown = ["LEDGER" if "://" in word else "KEY" if "PRIVATE KEY" in word else word for word in words]
        return _fail(words, f"{error}" + f"\nRun: refledger {_joined(shown + options)}" * bool(options), Exit.BAD_INPUT)


def _command_first(words: list[str]) -> list[str]:
    """`refledger --json report` is `refledger report --json`."""
    start = 0
    while start < len(words) and (name := words[start].partition("=")[0]) in _SHARED:
        start += _SHARED[name] if name == words[start] else 1
    return words[start:] + words[:start]


def _joined(words: list[str]) -> str:
    from subprocess import list2cmdline

    return list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _fail(words: list[str], message: str, code: Exit) -> int:
    message = message.encode(errors="backslashreplace").decode()
    print(printable(message), file=sys.stderr)
    if "--json" in words:
        typer.echo(orjson.dumps({"error": message, "exit_code": int(code)}))
    return code
