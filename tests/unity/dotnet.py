"""The .NET SDK, installed on first use, and a line to the C# core."""

import asyncio
import json
import os
import subprocess
from pathlib import Path

import rattler

UNITY = Path(__file__).parents[2] / "unity"
PREFIX = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "steadyhand", "dotnet-8")
PROGRAM = PREFIX / ("dotnet/dotnet.exe" if os.name == "nt" else "lib/dotnet/dotnet")
SETTINGS = {
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "true",
    "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
    "DOTNET_CLI_HOME": str(PREFIX),
    "DOTNET_NOLOGO": "1",
    "DOTNET_TieredPGO": "0",  # profiling costs these short runs more than it saves
}


async def _install():
    """Version 8 has the netstandard2.1 pack that Unity's code needs."""
    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], ["dotnet-sdk 8.*"], virtual_packages=system)
    await rattler.install(records, PREFIX, show_progress=False)
    (PREFIX / "installed").touch()


def build(project, *options):
    if not (PREFIX / "installed").exists():
        asyncio.run(_install())
    command = [PROGRAM, "build", project, "--disable-build-servers", "-m:1", "-v:q", *options]
    return subprocess.run(command, env=os.environ | SETTINGS, capture_output=True, text=True, timeout=300)


class Core:
    """`core("Scenes.Step", actions)` calls that method of unity/dotnet/Harness."""

    def __init__(self):
        built = build(UNITY / "dotnet" / "Harness")
        assert built.returncode == 0, built.stdout + built.stderr
        self.process = subprocess.Popen(
            [PROGRAM, UNITY / "dotnet/build/bin/Harness/debug/Harness.dll"],
            env=os.environ | SETTINGS,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __call__(self, *call):
        print(json.dumps(call, default=lambda array: array.tolist()), file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        assert answer, f"The harness stopped in {call[0]}; its exception is on standard error."
        return json.loads(answer)

    def close(self):
        self.process.communicate(timeout=30)
