"""Resumes a run again and again, killing it at random. Forking spares the imports' time."""

import os
import random
import signal
import sys
import time
from pathlib import Path

from hearts_training.runs.folder import RunFolder
from hearts_training.trainer import resume, train
from tests.training.tiny import EVERYTHING, tiny

if __name__ == "__main__":
    whole, killed = Path(sys.argv[1], "whole"), Path(sys.argv[1], "killed")
    config, chance = tiny(EVERYTHING, deals=16 * 60), random.Random(0)
    train(tiny(EVERYTHING), Path(sys.argv[1], "warm"))
    began = time.monotonic()
    train(config, whole)
    seconds = time.monotonic() - began
    RunFolder.create(killed, config)
    for _ in range(20):
        if not (child := os.fork()):
            os._exit(resume(killed))
        time.sleep(chance.uniform(0, seconds / 10))
        os.kill(child, signal.SIGKILL)
        print("status", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
