"""A further process of a run on this machine. `distributed.join_group` starts it."""

import contextlib
import logging
import sys
import traceback

from hearts_env import HeartsError

from .system.distributed import LostRankError, join_leader
from .trainer import follow

if __name__ == "__main__":
    logging.getLogger("hearts_env").setLevel(logging.ERROR)  # The leader gives the notices.
    meeting, rank, workers = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    with contextlib.suppress(LostRankError), join_leader(meeting, rank, workers) as group:
        # The leader ends this process once it has left the group, so it speaks before that.
        try:
            follow(group)
            sys.exit(0)
        except LostRankError:  # The leader gives the reason.
            pass
        except HeartsError as error:
            print(f"Worker {rank}: {error}", file=sys.stderr)
        except Exception:
            traceback.print_exc()
    sys.exit(1)
