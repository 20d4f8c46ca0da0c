"""`hearts eval`: one policy against another."""

import argparse
import json
from typing import Any

from hearts_env.cli.comparing import (
    POLICY_HELP,
    add_comparison_options,
    add_length_options,
    compare_and_report,
    comparison_arguments,
)


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "eval",
        help="compare two policies",
        description="Compare two policies by duplicate play. The edge is B's mean points per deal "
        "minus A's, so above zero means that A is better.",
    )
    parser.add_argument("a", metavar="A", help=POLICY_HELP)
    parser.add_argument("b", metavar="B", help="its opponent, named in the same way")
    add_length_options(parser)
    parser.add_argument(
        "--until",
        type=float,
        metavar="X",
        help="play until the 95%% interval is within X to either side; N is then the most to play",
    )
    add_comparison_options(parser, "how many seats A has (default: every mixed seating)")
    parser.add_argument("--record", metavar="FILE", help="save every game to a new JSON Lines file")
    parser.add_argument(
        "--per-deal", metavar="FILE", help="save a row for each deal and seating to a new CSV file"
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from hearts_env.evaluation import evaluate
    from hearts_env.evaluation.report import comparison_text

    names = "deals", "matches", "until", "record", "per_deal"
    own = {name: getattr(options, name) for name in names}
    compare_and_report(
        lambda: evaluate(options.a, options.b, **own, **comparison_arguments(options)),
        lambda result: print(json.dumps(result) if options.json else comparison_text(result)),
    )
