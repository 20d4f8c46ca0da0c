"""`hearts replay`: a record trick by trick, with a review if asked, as text or as a page."""

import argparse
import contextlib
import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from hearts_env.errors import HeartsError, shown, whole_number
from hearts_env.util.storage import check_destination, write_file

if TYPE_CHECKING:
    from hearts_env.records import Record


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "replay",
        help="show a record trick by trick",
        description="Show a record trick by trick, as one seat saw it.",
    )
    parser.add_argument("file", metavar="FILE", help="a record, or many as JSON Lines")
    parser.add_argument("--review", metavar="POLICY", help="let this policy judge each decision")
    parser.add_argument("--html", type=Path, metavar="OUT", help="write a page to this new file")
    parser.add_argument("--match", type=int, metavar="N", help="only the file's Nth record")
    parser.add_argument("--seat", type=int, default=0, help="whose view to take (default: 0)")
    parser.add_argument("--show-all", action="store_true", help="show and review every seat")
    parser.add_argument(
        "--samples",
        type=int,
        metavar="N",
        help="deals sampled per decision, from 16 (default: 24 to 512, and more if in doubt)",
    )
    parser.set_defaults(run=run)


def only_record(path: str, otherwise: str) -> "Record":
    from hearts_env.records import iter_records

    first, *more = itertools.islice(iter_records(path), 2)
    if more:
        raise HeartsError(f"{shown(path, 300)} holds several records. {otherwise}")
    return first


def run(options: argparse.Namespace) -> None:
    from rich.text import Text

    from hearts_env.playing.account import deal_accounts
    from hearts_env.playing.company import table_names
    from hearts_env.playing.review import Reviewer
    from hearts_env.playing.terminal import print_lines, print_review, with_progress
    from hearts_env.playing.transcript import record_lines
    from hearts_env.policies.loading import load_policy
    from hearts_env.render.scene import Viewpoint
    from hearts_env.web.data import replay_data
    from hearts_env.web.page import table_page

    if options.html:
        check_destination(options.html)
    reviewers = {}
    with contextlib.ExitStack() as open_policies:
        for number, record in _chosen_records(options):
            rules = record.rules
            seat = whole_number("--seat", options.seat, 0, rules.players - 1)
            names = table_names(record.names) if record.sittings and record.names else record.names
            viewpoint = Viewpoint(rules, seat, names, options.show_all)
            if options.review and rules not in reviewers:
                policy = open_policies.enter_context(load_policy(options.review, rules, seed=0))
                reviewers[rules] = Reviewer(policy, options.review, options.samples)
            reviewer = reviewers.get(rules)
            if options.html:
                deals = with_progress(deal_accounts(record, viewpoint), len(record.deals))
                data = replay_data(record, deals, viewpoint, reviewer)
                write_file(options.html, table_page(data).encode())
                print(f"Wrote {options.html}")
                continue
            title = Text(f"\nMatch {number}" if number > 1 else "Match 1", "bold")
            title.append(f": {record.label}" if record.label else "")
            print_lines([title, *record_lines(record, viewpoint)])
            if reviewer:
                print_review(record, viewpoint, reviewer)


def _chosen_records(options: argparse.Namespace) -> Iterable[tuple[int, "Record"]]:
    from hearts_env.records import iter_records

    if options.match is None and options.html:
        return [(1, only_record(options.file, "A page shows one: choose it with --match N."))]
    numbered = enumerate(iter_records(options.file), 1)
    if options.match is None:
        return numbered
    for number, record in numbered:
        if number == options.match:
            return [(number, record)]
    raise HeartsError(f"--match must be from 1 to {number} for this file, not {options.match}.")
