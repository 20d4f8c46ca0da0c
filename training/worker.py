"""A further process of a run on this machine. `group.join_group` starts it."""

import logging
import sys

from hearts_env import HeartsError

from .distributed import LostRankError, join_leader
from .trainer import follow

if __name__ == "__main__":
    logging.getLogger("hearts_env").setLevel(logging.ERROR)  # The leader gives the notices.
    meeting, rank, workers = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    try:
        with join_leader(meeting, rank, workers) as group:
            follow(group)
    except LostRankError:  # The leader gives the reason.
        sys.exit(1)
    except HeartsError as error:
        sys.exit(f"Worker {rank}: {error}")
