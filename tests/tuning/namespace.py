"""Ray runs only where nothing but loopback can be reached, and all of it ends when the test does."""

import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

UNSHARE = ["unshare", "--user", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
ENTER = [*UNSHARE, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def run_isolated(scenario, folder):
    """Call a function of scenarios.py with the folder, in a namespace of its own."""
    if subprocess.run(" ".join([*UNSHARE, "ip link"]), shell=True, capture_output=True).returncode:
        pytest.skip("this machine cannot make a network namespace")
    command = [*ENTER, sys.executable, Path(__file__).with_name("scenarios.py"), scenario, folder]
    with tempfile.TemporaryDirectory(dir="/tmp") as short:  # Ray's socket paths have a length limit
        plain = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        env = plain | {"RAY_TMPDIR": short, "HOME": str(folder), "PYTHONPATH": str(Path(__file__).parents[1])}
        done = subprocess.run(command, env=env, cwd=folder, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stdout + done.stderr


def require_only_loopback():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("This must run in a network namespace with nothing but loopback.")


def listening():
    """The addresses of this namespace's TCP servers, as the kernel writes them."""
    rows = [
        line.split() for name in ("tcp", "tcp6") for line in Path("/proc/net", name).read_text().splitlines()
    ]
    return {row[1].partition(":")[0] for row in rows if row[3] == "0A"}


def tries_to_leave():
    """How often something here has addressed another machine over IPv4."""
    names, values = (line.split() for line in Path("/proc/net/snmp").read_text().splitlines()[:2])
    return int(values[names.index("OutNoRoutes")])
