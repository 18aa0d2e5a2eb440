"""The service's pages. They only read: what a person does on them goes through the API."""

from daemon.pages.live.routes import router

__all__ = ["router"]
