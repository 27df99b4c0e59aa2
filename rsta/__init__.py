"""Tells an acting agent what to do next. The names in `__all__` are the Python interface; the modules are not."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rsta.core.errors import explaining_missing_openmp

if TYPE_CHECKING:
    from rsta.candidates.context import Context
    from rsta.client import Client
    from rsta.core.errors import ConfigError, NotFoundError, RequestError, RstaError, StoreError
    from rsta.core.inventory import Candidate, Inventory
    from rsta.core.slates import Description, HandOff, Intervention, Receipt, Run, Slate
    from rsta.principal.shield import Reranked, Shield
    from rsta.service import Service
    from rsta.wiring import load, load_shield

__all__ = [
    "Candidate",
    "Client",
    "ConfigError",
    "Context",
    "Description",
    "HandOff",
    "Intervention",
    "Inventory",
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
_MODULES = (
    "core.errors",
    "core.slates",
    "client",
    "core.inventory",
    "candidates.context",
    "wiring",
    "principal.shield",
)


def __getattr__(name: str) -> Any:
    """Loads late, so that `rsta --help` does not wait for LightGBM."""
    for module in _MODULES if name in __all__ else ():
        with explaining_missing_openmp():
            found = import_module(f"rsta.{module}")
        if hasattr(found, name):
            return getattr(found, name)
    raise AttributeError(f"module 'rsta' has no attribute {name!r}")
