"""The --cluster option."""

import inspect
from typing import Annotated, Any

import typer

import levelscope
from levelscope.cli.signatures import Command, in_place_of, parameters_of

_Address = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler, as tcp://HOST:8786.")
]


def with_cluster_option(command: Command) -> Command:
    """Add --cluster to a command that has --jobs. The cluster then takes the place of its threads."""

    def run(cluster: str | None, **options: Any) -> None:
        if cluster is None:
            return command(**options)
        with levelscope.cluster(cluster) as executor:
            command(**options | {"jobs": executor})

    added = inspect.Parameter("cluster", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_Address)
    return in_place_of(command, run, [*parameters_of(command), added])
