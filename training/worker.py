"""A further process of a run on this machine. `distributed.join_group` starts it."""

import logging
import sys

from hearts_env import HeartsError

from .system.distributed import LostRankError, join_leader
from .trainer import follow

if __name__ == "__main__":
    logging.getLogger("hearts_env").setLevel(logging.ERROR)  # The leader gives the notices.
    rank, workers = map(int, sys.argv[1:])
    # The leader ends this process once the group's pipes close, so they stay open while it speaks.
    try:
        group = join_leader(rank, workers)
        follow(group)
    except LostRankError:  # The leader gives the reason.
        sys.exit(1)
    except HeartsError as error:
        print(f"Worker {rank}: {error}", file=sys.stderr)
        sys.exit(1)
