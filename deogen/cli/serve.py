"""deogen serve"""

from typing import Annotated

import typer

from deogen.errors import needs_extra


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback lets others in.")
    ] = "127.0.0.1",
    model: Annotated[
        list[str] | None,
        typer.Option(
            help="A model to offer: default, deogen2, or a folder that `deogen train` wrote. "
            "Repeats, and the first is the usual one. Without it, both shipped models."
        ),
    ] = None,
) -> None:
    """Run the web application and its JSON API."""
    with needs_extra("serve", "The server"):
        import python_multipart  # noqa: F401, which FastAPI would miss only later

        from deogen.server.application import run

    run(host, port, model or ())
