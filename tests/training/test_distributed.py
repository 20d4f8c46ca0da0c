import concurrent.futures
import os
import signal
import socket
import sys
from pathlib import Path

import pytest
import safetensors.torch
import torch

from hearts_env import HeartsError
from hearts_env.evaluation import evaluate
from hearts_env.nn.catalogue import open_checkpoint
from hearts_training.system import distributed
from hearts_training.system.checkpoint import read_tensors
from hearts_training.trainer import resume, train
from tests.training.tiny import config_file, described, start, tiny, wait_for_checkpoint

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback and /proc")


def torchrun(nodes, *arguments):
    """Two ranks on loopback, as one node or as two."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    return [
        start(
            *("--nnodes", nodes, "--node-rank", node, "--nproc-per-node", 2 // nodes),
            *("--master-addr", "127.0.0.1", "--master-port", port, "-m", *arguments),
            module="torch.distributed.run",
            env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"},
            cwd=Path(__file__).parents[2],
        )
        for node in range(nodes)
    ]


def statuses(processes):
    """If a later node fails, the first waits five minutes for it, so that one is asked last."""
    for process in reversed(processes):
        print(process.communicate(timeout=300)[1])
        for other in processes * bool(process.returncode):
            other.terminate()
    return [process.returncode for process in processes]


def children(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


@pytest.mark.parametrize("nodes", [1, 2])
def test_ranks_play_their_own_deals_and_keep_identical_weights(nodes, tmp_path):
    assert statuses(torchrun(nodes, "tests.training.one_rank", tmp_path)) == [0] * nodes
    first, second = (safetensors.torch.load_file(tmp_path / f"{r}.safetensors") for r in (0, 1))
    assert not first.pop("entropy").equal(second["entropy"])
    assert all(first[name].equal(second[name]) for name in first)


def test_a_killed_rank_fails_the_job_which_resumes_on_two_nodes_and_learns(tmp_path):
    settings = {
        "training.deals_per_update": 128,
        "training.minibatches": 6,
        "monitor.every_seconds": 0.5,
    }
    config, run = config_file(tmp_path, tiny(settings, deals=4096)), tmp_path / "run"
    (job,) = torchrun(1, "hearts_training", "run", config, "--out", run)
    wait_for_checkpoint(run, job)
    os.kill(int(children(job)[-1]), signal.SIGKILL)
    assert statuses([job]) == [1]
    assert described(run).progress.deals < 4096

    assert statuses(torchrun(2, "hearts_training", "resume", run)) == [0, 0]
    assert described(run).hardware.startswith("2 x")
    assert evaluate(run, "random", deals=100, seats=1)["ci95"][0] > 4


@pytest.mark.parametrize("victim", ["leader", "worker"])
def test_when_one_local_process_is_killed_the_other_ends(victim, tmp_path):
    config = config_file(tmp_path, tiny({"monitor.every_seconds": 0.1}, workers=2, minutes=10))
    leader = start("run", config, "--out", tmp_path / "run")
    wait_for_checkpoint(tmp_path / "run", leader)
    os.kill(leader.pid if victim == "leader" else int(children(leader)[0]), signal.SIGKILL)
    errors = leader.communicate(timeout=60)[1]  # The worker holds this pipe open too.
    assert leader.returncode == (-9 if victim == "leader" else 2)
    assert ("Another process of this run has stopped" in errors) == (victim == "worker")
    assert "Traceback" not in errors


def test_workers_meet_in_a_temporary_folder_of_any_name(tmp_path):
    (temporary := tmp_path / "my témp 100%").mkdir()
    config, env = config_file(tmp_path, tiny(workers=2)), os.environ | {"TMPDIR": str(temporary)}
    assert statuses([start("run", config, "--out", tmp_path / "run", env=env)]) == [0]
    assert described(tmp_path / "run").hardware.startswith("2 x")


def test_a_worker_that_fails_to_start_ends_the_meeting_and_does_not_spoil_the_next(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", "true")
        with pytest.raises(HeartsError, match="has stopped"), distributed.join_group(2):
            pass
    with distributed.join_group(2) as group:
        assert group.size == 2


def test_local_ranks_add_up_vectors_of_any_length_and_type(monkeypatch):
    monkeypatch.setattr(distributed, "SLOT_BYTES", 64)
    pairs = [socket.socketpair() for _ in range(2)]

    def sums(rank, ends):
        pipes = [(end.makefile("rb"), end.makefile("wb")) for end in ends]
        group = distributed.LocalGroup(rank, 3, pipes)
        vectors = torch.arange(41.0), torch.ones(2, dtype=torch.float64) / 3
        return [group.add_up(vector * 2**rank).tolist() for vector in vectors], group.gather(rank)

    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        found = pool.map(
            sums, range(3), [[near for near, _ in pairs], *([far] for _, far in pairs)]
        )
        wanted = [list(range(0, 7 * 41, 7)), pytest.approx([7 / 3] * 2, abs=1e-12)]
        assert list(found) == [(wanted, [0, 1, 2])] * 3


def test_a_run_resumes_with_another_number_of_workers(tmp_path):
    train(tiny(workers=2, deals=32), tmp_path)
    state = read_tensors(open_checkpoint(str(tmp_path)), "trainer.safetensors")
    # Every rank's columns are there. Only those of features that never came up may be empty.
    assert (state["policy.table.0.weight.squares"].sum(dim=0) > 0).float().mean() > 0.9
    assert resume(tmp_path, {"workers": 1, "deals": 64}) == 0
    assert described(tmp_path).progress.updates == 4


def test_a_workers_standard_input_is_not_its_pipe_from_the_leader(tmp_path):
    config = config_file(tmp_path, tiny({"monitor.every_seconds": 0.1}, workers=2, minutes=10))
    leader = start("run", config, "--out", tmp_path / "run")
    wait_for_checkpoint(tmp_path / "run", leader)
    standard_input = os.readlink(f"/proc/{children(leader)[0]}/fd/0")
    leader.terminate()
    assert (statuses([leader]), standard_input) == ([143], os.devnull)
