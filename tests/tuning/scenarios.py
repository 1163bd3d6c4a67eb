"""What test_sweeps.py runs inside a namespace. It leaves its findings in the folder."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

from helpers import SCRIPTS, finish, start, wait_for
from namespace import listening, require_only_loopback, tries_to_leave

from steadyhand.tuning.cluster import LOOPBACK_ONLY, QUIET


def trials(folder):
    sweep_state = folder / "results" / "config" / "sweep.json"
    return json.loads(sweep_state.read_text())["trials"] if sweep_state.exists() else []


def killed_and_resumed(folder):
    process = start("steadyhand", "tune", "config.yaml", "--parallel=1")
    wait_for(lambda: any(trial["state"] == "finished" for trial in trials(folder)), process)
    found = {"listening": sorted(listening())}
    process.kill()
    process.wait()
    found["before"] = trials(folder)
    command = [SCRIPTS / "steadyhand", "tune", "config.yaml", "--parallel=1", "--resume", "--json"]
    resumed = subprocess.run(command, capture_output=True, text=True)
    assert not resumed.returncode, resumed.stderr
    found |= {"output": resumed.stderr, "printed": json.loads(resumed.stdout)}
    return found | {"after": trials(folder), "tries_to_leave": tries_to_leave()}


def node_killed(folder):
    os.environ.update(QUIET | LOOPBACK_ONLY, RAY_AUTH_MODE="disabled")

    from ray.cluster_utils import Cluster

    quick = {
        "health_check_period_ms": 500,
        "health_check_failure_threshold": 2,
        "health_check_initial_delay_ms": 0,
    }
    with patch("ray._private.node.Node.start_api_server"):
        cluster = Cluster(True, head_node_args={"num_cpus": 1, "_system_config": quick})
    node = cluster.add_node(num_cpus=1)
    import psutil  # the copy that Ray brings

    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)

    def working():
        return [child for child in raylet.children(True) if "ImplicitFunc.train" in " ".join(child.cmdline())]

    process = start("steadyhand", "tune", "config.yaml", "--address", cluster.address)
    wait_for(lambda: trials(folder), process)
    (folder / "person.demo").rename(folder / "gone.demo")  # workers have only what travelled
    wait_for(working, process)
    found = {"before": trials(folder)}
    for victim in [raylet, *raylet.children(True)]:
        victim.send_signal(signal.SIGKILL)
    found["output"] = finish(process)
    (folder / "gone.demo").rename(folder / "person.demo")
    return found | {"after": trials(folder)}


if __name__ == "__main__":
    require_only_loopback()
    folder = Path(sys.argv[2])
    (folder / "found.json").write_text(json.dumps(globals()[sys.argv[1]](folder)))
    os._exit(0)  # the namespace ends Ray's processes
