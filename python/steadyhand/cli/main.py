import sys

import typer

from steadyhand.cli import paths
from steadyhand.cli.evaluate import evaluate
from steadyhand.cli.files import convert, inspect
from steadyhand.cli.play import play
from steadyhand.cli.playing import player, record
from steadyhand.cli.quickstart import quickstart
from steadyhand.cli.train import train
from steadyhand.cli.tune import tune
from steadyhand.errors import Disconnected, InputError
from steadyhand.logs import show_logs
from steadyhand.signals import stop_as_on_ctrl_c

app = typer.Typer(
    help="Learns how a person steers, then helps them steer.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (quickstart, play, record, player, train, tune, evaluate, inspect, convert):
    app.command()(command)
app.add_typer(paths.app, name="paths")


def main() -> None:
    show_logs()
    stop_as_on_ctrl_c()
    try:
        app(prog_name="steadyhand")
    except (InputError, Disconnected) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
