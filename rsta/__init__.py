"""Tells an acting agent what to do next. The names in `__all__` are the Python interface; the modules are not."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rsta.client import Client
    from rsta.core.errors import ConfigError, NotFoundError, RequestError, RstaError, StoreError
    from rsta.core.slates import Description, HandOff, Intervention, Receipt, Run, Slate
    from rsta.principal.shield import Reranked, Shield
    from rsta.service import Service
    from rsta.wiring import load, load_shield

__all__ = [
    "Client",
    "ConfigError",
    "Description",
    "HandOff",
    "Intervention",
    "NotFoundError",
    "Receipt",
    "RequestError",
    "Reranked",
    "RstaError",
    "Run",
    "Service",
    "Shield",
    "Slate",
    "StoreError",
    "load",
    "load_shield",
]


def __getattr__(name: str) -> Any:
    """Loads late, so that `rsta --help` does not wait for LightGBM."""
    for module in ("core.errors", "core.slates", "client", "wiring", "principal.shield") if name in __all__ else ():
        if hasattr(found := import_module(f"rsta.{module}"), name):
            return getattr(found, name)
    raise AttributeError(f"module 'rsta' has no attribute {name!r}")
