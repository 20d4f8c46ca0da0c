"""`hearts play`: a match against policies, in the terminal or the browser."""

import argparse
import contextlib
import shlex
import signal
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hearts_env.cli.replay import only_record
from hearts_env.cli.running import add_rules_options, rules_from
from hearts_env.errors import HeartsError

if TYPE_CHECKING:
    from hearts_env.playing.session import Session


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "play",
        help="play a match against policies",
        description="Play a match against policies. It is saved as a record after every move.",
    )
    parser.add_argument("--web", action="store_true", help="play in the browser")
    parser.add_argument(
        "--opponents",
        nargs="+",
        default=["champion"],
        metavar="POLICY",
        help="one policy, or one per other seat from your left (default: champion)",
    )
    parser.add_argument(
        "--coach",
        metavar="POLICY",
        help="who gives hints and reviews (default: champion if available, else heuristic)",
    )
    add_rules_options(parser)
    parser.add_argument("--seed", type=int, help="fix the deals and the opponents' choices")
    parser.add_argument("--name", default="You", help="your name in the record")
    parser.add_argument("--show-all", action="store_true", help="show every hand")
    parser.add_argument(
        "--record", type=Path, metavar="FILE", help="a new file (default: hearts-DATE-TIME.json)"
    )
    parser.add_argument(
        "--resume", metavar="FILE", help="play on from a record, under its rules, in a new record"
    )
    parser.add_argument("--port", type=int, default=0, help="for --web (default: any free one)")
    parser.add_argument("--no-browser", action="store_true", help="only print the page's address")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    if not options.web:
        from hearts_env.playing.terminal import play_in_terminal

        with _session(options) as session:
            play_in_terminal(session)
        return
    from hearts_env.web.server import listen, serve

    with listen(options.port) as listener, _session(options) as session:
        serve(session, listener, open_browser=not options.no_browser)


@contextlib.contextmanager
def _session(options: argparse.Namespace) -> Iterator["Session"]:
    """The session that the options ask for. However it ends, the person learns where it is."""
    from hearts_env.game import Game
    from hearts_env.playing.session import Session

    if not options.resume:
        game = Game(rules_from(options), seed=options.seed)
    elif options.set or options.rules != "standard":
        raise HeartsError("--resume plays under the record's rules: leave out --rules and --set.")
    else:
        game = only_record(options.resume, "Only a file of one record can be resumed.").replay()
    # Every move is saved as it is made. This lets outside programs be closed as well.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Session(
        game,
        options.opponents,
        coach=options.coach,
        name=options.name,
        path=options.record,
        seed=options.seed,
        show_all=options.show_all,
    ) as session:
        try:
            yield session
        finally:
            path, opponents = shlex.quote(str(session.path)), shlex.join(options.opponents)
            print(f"\nSaved. To see the game again: hearts replay {path}")
            if not session.game.over:
                print(f"To play on: hearts play --resume {path} --opponents {opponents}")
