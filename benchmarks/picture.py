"""The README's picture: the trajectories of a run's report."""

import re
from pathlib import Path

import typer


def main(run: Path = Path("results/quickstart"), out: Path = Path("docs/lander.svg")) -> None:
    page = (run / "Lander" / "report.html").read_text(encoding="utf-8")
    out.write_text(re.findall(r"<svg.*?</svg>", page, re.DOTALL)[-1] + "\n", encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
