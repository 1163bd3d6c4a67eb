"""`steadyhand paths`."""

import typer

app = typer.Typer(help="Predict routes from GPS or planar tracks.", no_args_is_help=True)
