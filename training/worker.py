"""A further process of a run on this machine. `team.join_team` starts it."""

import contextlib
import logging
import sys

from .team import LostRankError, join_leader
from .trainer import follow

if __name__ == "__main__":
    logging.getLogger("hearts_env").setLevel(logging.ERROR)  # The leader gives the notices.
    meeting, rank, workers = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    # A leader that has stopped has given its own reason.
    with join_leader(meeting, rank, workers) as team, contextlib.suppress(LostRankError):
        follow(team)
