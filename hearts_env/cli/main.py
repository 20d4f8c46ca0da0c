"""The entry point. Each subcommand's module has `add_parser(subparsers)`, which sets `run`.

Those modules import the engine only inside `run`, so that `--help` answers at once.
"""

import argparse
import importlib.util
from collections.abc import Sequence

from hearts_env.cli.running import run_command

SUBCOMMANDS = ("evaluate", "tournament", "play", "replay", "bot")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="hearts", description="Evaluate, play and replay games of Hearts."
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in SUBCOMMANDS:
        if importlib.util.find_spec(f"hearts_env.cli.{name}"):
            importlib.import_module(f"hearts_env.cli.{name}").add_parser(subparsers)
    return run_command(parser, arguments)
