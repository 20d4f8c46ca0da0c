"""Small outside programs, and a way to see that all their processes have gone."""

import fcntl
import shlex
import sys
import textwrap
import time

LOWEST = 'print(json.dumps({"action": view["legal"][0]}), flush=True)'

# Every copy and its child share a lock, which the system frees when the last of them dies.
_SOURCE = """
import fcntl, json, os, subprocess, sys, time
os.chdir(os.path.dirname(__file__))
lock = open("lock", "a")
fcntl.flock(lock, fcntl.LOCK_SH)
subprocess.Popen(["sleep", "120"], pass_fds=[lock.fileno()], stdin=subprocess.DEVNULL)
open(f"started-{os.getpid()}", "w").close()
for number, line in enumerate(sys.stdin):
    view = json.loads(line)
"""


def program(folder, answering=LOWEST):
    """The name of a policy that runs `answering` for each `view`, and has a child process."""
    script = folder / "my bot.py"
    script.write_text(_SOURCE + textwrap.indent(answering, "    "))
    return "cmd:" + shlex.join([sys.executable, "-S", str(script)])


def copies_started(folder):
    return len(list(folder.glob("started-*")))


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (held := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return held


def all_gone(folder):
    def unlocked():
        with open(folder / "lock") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            return True

    return eventually(unlocked, 10)
