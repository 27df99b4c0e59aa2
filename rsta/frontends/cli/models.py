"""rsta models"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from rsta.core.errors import RequestError
from rsta.core.values import JsonObject
from rsta.frontends.cli.options import ConfigOption, JsonOption
from rsta.frontends.cli.output import print_json, print_table, say, time_text
from rsta.frontends.cli.train import evaluate, name_of

if TYPE_CHECKING:
    from rsta.store.log import Log
    from rsta.store.registry import Registry

models = typer.Typer(
    help="List, compare, shadow, promote and roll back the service's own models. No restart is needed."
)

_Model: TypeAlias = Annotated[str, typer.Argument(metavar="MODEL", help="A number from the list, or `bundled`.")]


@contextmanager
def _registry() -> Iterator[tuple["Log", "Registry"]]:
    from rsta.store.database import opened
    from rsta.store.log import Log
    from rsta.store.registry import Registry

    with opened() as database:
        yield Log(database), Registry(database)


@models.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context, as_json: JsonOption = False) -> None:
    if context.invoked_subcommand is None:
        list_models(as_json)


@models.command("list")
def list_models(as_json: JsonOption = False) -> None:
    """List the models, newest first, with what training found."""
    from rsta.store.history import shadow_agreement

    with _registry() as (log, registry):
        in_force, listed = registry.in_force(), []
        for entry in reversed(registry.entries()):
            role = "serving" if entry.id == in_force.serving else "shadow" if entry.id == in_force.shadow else None
            shadowed, agreed = shadow_agreement(log, entry.hash) if role == "shadow" else (0, 0)
            found = {key: entry.report[key] for key in ("parts", "against", "basis", "reason", "log", "held_out")}
            listed.append(
                {"id": entry.id, "role": role, "hash": entry.hash, "created_at": entry.created_at}
                | found
                | ({"shadowed": shadowed, "agreed": agreed} if role == "shadow" else {})
            )
    if as_json:
        print_json([*listed, {"id": "bundled", "role": None if in_force.serving else "serving"}])
        return
    bundled = ("bundled", "" if in_force.serving else "serving", "", "", "")
    print_table(("model", "role", "trained", "parts", "found"), [*map(_row, listed), bundled], whole=("trained",))


def _row(model: JsonObject) -> tuple[object, ...]:
    found = [f"Against {name_of(model['against'])}, from {model['log']['outcomes']:,} outcomes: {model['reason']}"]
    found += [f"Basis: {model['basis']}"] if model["basis"] else []
    if "shadowed" in model:
        found.append(f"It would have led {model['agreed']:,} of {model['shadowed']:,} recent slates the same way.")
    return model["id"], model["role"] or "", time_text(model["created_at"]), ", ".join(model["parts"]), "\n".join(found)


@models.command()
def compare(first: _Model, second: _Model, config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """Compare two models on trajectories that neither was trained on: `rsta evaluate SECOND --against FIRST`."""
    evaluate(second, first, config, None, as_json)


@models.command()
def promote(model: _Model, as_json: JsonOption = False) -> None:
    """Make a model serve, whatever its test said."""
    from rsta.rankers.serving import usable_model

    with _registry() as (log, registry):
        registry.promote(usable_model(log, model), time.time())
        _report(registry, as_json)


@models.command()
def shadow(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A number from the list, or `off`.")],
    as_json: JsonOption = False,
) -> None:
    """Have a model rank every request too, unseen, and log where it differs."""
    from rsta.rankers.serving import usable_model

    if model.lower() == "bundled":
        raise RequestError("Only a learned model can shadow. Use `rsta evaluate` to set one beside the bundled model.")
    with _registry() as (log, registry):
        registry.shadow(None if model.lower() == "off" else usable_model(log, model), time.time())
        _report(registry, as_json)


@models.command()
def rollback(as_json: JsonOption = False) -> None:
    """Undo the latest promotion. Repeat it to go further back."""
    with _registry() as (_, registry):
        registry.roll_back(time.time())
        _report(registry, as_json)


def _report(registry: "Registry", as_json: bool) -> None:
    now = registry.in_force()
    if as_json:
        print_json({"serving": now.serving or "bundled", "shadow": now.shadow})
    else:
        say(
            f"{name_of(now.serving).capitalize()} serves{f', and model {now.shadow} shadows it' if now.shadow else ''}."
        )
