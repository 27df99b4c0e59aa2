"""Starts pac-pincers on Python 3.11 too, where pydantic refuses `typing.TypedDict`."""

import runpy
import typing

import typing_extensions

typing.TypedDict = typing_extensions.TypedDict
runpy.run_module("pac_pincers", run_name="__main__")
