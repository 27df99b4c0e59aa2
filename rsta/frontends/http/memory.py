"""A principal's memory over REST, for whoever may act for them."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Query

from rsta.core.authority import Caller
from rsta.core.memories import Memory
from rsta.core.requests import parse
from rsta.frontends.http.routes import PROBLEMS, Calling
from rsta.principal.memory import Feedback, Profile, Statement
from rsta.service import Service


def _body(kind: type[Statement | Feedback]) -> Any:
    """Checked by `parse`, whose advice knows the fields; the schema is for the docs."""
    return Body(json_schema_extra=kind.model_json_schema())


def memory_routes(service: Service) -> APIRouter:
    """The routes under /v1/memory."""
    routes = APIRouter(prefix="/v1/memory", responses=PROBLEMS)

    def profile_for(caller: Calling, principal: Annotated[str, Query(min_length=1, max_length=1_000)]) -> Profile:
        caller = caller or Caller(principal=service.config.principal)
        if "operator" not in caller.roles:
            caller.verified({"id": principal})
        return service.profile_of(principal)

    own = Depends(profile_for)

    @routes.get("", operation_id="list_memories")
    def entries(profile: Annotated[Profile, own]) -> list[Memory]:
        """All that is remembered of the principal, oldest first."""
        return profile.entries()

    @routes.post("", operation_id="add_memory")
    def add(profile: Annotated[Profile, own], statement: Annotated[Any, _body(Statement)]) -> Memory:
        """Keeps a taste, a hard limit or an answer. It replaces an earlier word on the same thing."""
        return profile.add(**dict(parse(Statement, statement)))

    @routes.post("/feedback", operation_id="give_feedback")
    def feedback(profile: Annotated[Profile, own], given: Annotated[Any, _body(Feedback)]) -> list[Memory]:
        """Records that the principal liked or disliked an item, and gives what was learned from it."""
        return profile.feedback(**dict(parse(Feedback, given)))

    @routes.delete("/{id}", operation_id="forget_memory")
    def forget(profile: Annotated[Profile, own], id: str) -> dict[str, int]:
        """Deletes one entry, or with the id `all`, every one."""
        return {"forgotten": profile.erase() if id == "all" else len([profile.forget(id)])}

    return routes
