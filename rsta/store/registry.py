"""The service's own models, and which of them serves. Any process can change that, and all others follow."""

import json
from dataclasses import dataclass
from typing import Literal, TypeAlias

import sqlalchemy as sa

from rsta.core.errors import ConflictError, NotFoundError
from rsta.core.values import JsonObject, compact, shorten
from rsta.store.damage import decoding, undamaged
from rsta.store.database import Database
from rsta.store.log import Contents, store_contents
from rsta.store.schema import models, promotions
from rsta.store.statements import Prepared

Basis: TypeAlias = Literal["off-policy", "observational", "manual", "rollback", "shadow"]

_SERVING, _SHADOW = models.alias(), models.alias()
_IN_FORCE = Prepared(
    sa.select(promotions, _SERVING.c.hash.label("serving_hash"), _SHADOW.c.hash.label("shadow_hash"))
    .outerjoin(_SERVING, _SERVING.c.id == promotions.c.serving)
    .outerjoin(_SHADOW, _SHADOW.c.id == promotions.c.shadow)
    .where(promotions.c.id == sa.select(sa.func.max(promotions.c.id)).correlate(None).scalar_subquery())
)


@dataclass(frozen=True)
class InForce:
    """The models that serve and shadow now.

    None stands for the bundled model alone, or for no shadow.
    """

    serving: int | None = None
    shadow: int | None = None
    serving_hash: str | None = None
    shadow_hash: str | None = None


@dataclass(frozen=True)
class ModelEntry:
    """One trained model, with the report of its training."""

    id: int
    hash: str
    created_at: float
    report: JsonObject


class Registry:
    """Keeps the trained models, and promotes or withdraws them."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def in_force(self) -> InForce:
        with self._database.reading() as connection:
            return _in_force(connection)

    def entries(self) -> list[ModelEntry]:
        """Oldest first."""
        with self._database.reading() as connection:
            rows = connection.execute(sa.select(models).order_by(models.c.id))
            return list(undamaged(connection, rows, _entry))

    def find(self, name: str) -> ModelEntry | None:
        """None for `bundled`."""
        entries = {str(entry.id): entry for entry in self.entries()}
        if name.lower() != "bundled" and name not in entries:
            known = ", ".join(["bundled", *list(entries)[-10:]])
            raise NotFoundError(f"There is no model {shorten(name, 40)}. Known: {known}. `rsta train` makes one.")
        return entries.get(name)

    def add(
        self, hash: str, texts: Contents, report: JsonObject, now: float, basis: Basis | None, against: int | None
    ) -> int:
        """With a `basis` it also serves, unless the model that it was tested against has been replaced meanwhile."""
        with self._database.writing() as connection:
            store_contents(connection, texts)
            row = {"hash": hash, "created_at": now, "report": compact(report)}
            id: int = connection.execute(models.insert().returning(models.c.id), row).scalar_one()
            current = _in_force(connection)
            if basis and current.serving == against:
                _change(connection, id, current.shadow, basis, now)
            return id

    def withdraw(self, id: int, basis: Basis, now: float) -> bool:
        """In favour of the bundled model, unless another has taken its place meanwhile."""
        with self._database.writing() as connection:
            if (current := _in_force(connection)).serving == id:
                _change(connection, None, current.shadow, basis, now)
            return current.serving == id

    def promote(self, id: int | None, now: float) -> None:
        with self._database.writing() as connection:
            if (current := _in_force(connection)).serving != id:
                _change(connection, id, None if current.shadow == id else current.shadow, "manual", now)

    def shadow(self, id: int | None, now: float) -> None:
        with self._database.writing() as connection:
            _change(connection, _in_force(connection).serving, id, "shadow", now)

    def roll_back(self, now: float) -> int | None:
        """Undoes the latest promotion that is not yet undone."""
        with self._database.writing() as connection:
            previous = _previous(connection)
            _change(connection, previous, _in_force(connection).shadow, "rollback", now)
            return previous

    def previous(self) -> int | None:
        """The model that `roll_back` would bring back."""
        with self._database.reading() as connection:
            return _previous(connection)


def _previous(connection: sa.Connection) -> int | None:
    served: list[int | None] = [None]
    for row in connection.execute(sa.select(promotions).order_by(promotions.c.id)).all():
        if row.basis == "rollback":
            served = served[:-1]
        elif row.basis != "shadow":
            served.append(row.serving)
    if len(served) < 2:
        raise ConflictError("The bundled model serves, and no promotion is left to undo.")
    return served[-2]


def _entry(row: sa.Row[*tuple[object, ...]]) -> ModelEntry:
    with decoding(models, row.id):
        return ModelEntry(row.id, row.hash, row.created_at, {**json.loads(row.report)})


def _in_force(connection: sa.Connection) -> InForce:
    rows = _IN_FORCE.rows(connection, {})
    return InForce(rows[0].serving, rows[0].shadow, rows[0].serving_hash, rows[0].shadow_hash) if rows else InForce()


def _change(connection: sa.Connection, serving: int | None, shadow: int | None, basis: Basis, now: float) -> None:
    connection.execute(promotions.insert(), {"created_at": now, "serving": serving, "shadow": shadow, "basis": basis})
