"""The web page."""

from starlette.routing import BaseRoute

from ..service import Service


def routes(service: Service, token: str) -> list[BaseRoute]:
    return []
