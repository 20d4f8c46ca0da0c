"""What the commands that run policies share: their options, and a clean standard output."""

import argparse
import contextlib
import signal
import sys
from collections.abc import Callable, Iterator
from typing import Any

from hearts_env.cli.running import add_rules_options, rules_from

POLICY_HELP = "heuristic, level:1 to level:10, champion, a path, package.module:name or cmd:PROGRAM"


def add_comparison_options(parser: argparse.ArgumentParser, seats_help: str) -> None:
    parser.add_argument("--seats", default="all", metavar="N|all", help=seats_help)
    parser.add_argument(
        "--partners",
        default="own",
        metavar="own|stranger",
        help="under teams: whole pairs of each policy, or pair it with the other (default: own)",
    )
    add_running_options(parser)
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def add_running_options(parser: argparse.ArgumentParser) -> None:
    add_rules_options(parser)
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="(default: 0)")
    parser.add_argument(
        "--workers", type=int, metavar="N", help="threads, with no effect on the result (all cores)"
    )
    parser.add_argument(
        "--time-limit",
        type=float,
        metavar="SECONDS",
        help="for each answer of a cmd: program (default: 30)",
    )
    parser.add_argument("--quiet", action="store_true", help="show no progress")


def comparison_arguments(options: argparse.Namespace) -> dict[str, Any]:
    names = "seats", "partners", "seed", "workers", "time_limit"
    shared = {name: getattr(options, name) for name in names}
    return shared | {"rules": rules_from(options), "progress": not options.quiet}


def compare_and_report(
    compare: Callable[[], dict[str, Any]], report: Callable[[dict[str, Any]], None]
) -> None:
    """Report the result or, before an error goes on its way, that of the finished deals."""
    try:
        with running_policies():
            result = compare()
    except BaseException as error:
        if partial := getattr(error, "partial_result", None):
            report(partial)
        raise
    report(result)


@contextlib.contextmanager
def running_policies() -> Iterator[None]:
    """Send what policies print to standard error, and end their programs if this one is ended."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.redirect_stdout(sys.stderr))
        for number in (getattr(signal, name, None) for name in ("SIGTERM", "SIGHUP")):
            if number and signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, lambda received, frame: sys.exit(128 + received))
                stack.callback(signal.signal, number, signal.SIG_DFL)
        yield
