"""`quickspot serve`."""

import click

from ..base.extras import require_packages
from .console import say


@click.command()
@click.argument("path", metavar="SITE", help="A site file (.toml), or the store of a survey (.db).")
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="ADDRESS",
    help="Where to listen. Any other address needs a token, in QUICKSPOT_TOKEN.",
)
@click.option("--port", default=8420, type=click.IntRange(0, 65535), metavar="N", help="0 picks a free one.")
def serve(path: str, host: str, port: int) -> None:
    """Count live cameras, with a web page, an API and MQTT."""
    require_packages(
        "serve",
        fastapi="fastapi",
        fastapi_offline="fastapi-offline",
        paho="paho-mqtt",
        prometheus_client="prometheus-client",
        uvicorn="uvicorn",
    )
    from ..service.run import run_service

    run_service(path, host, port, say)
