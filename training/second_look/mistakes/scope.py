"""Mistakes of scope: a write that loses what was there, or hits too much."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rsta.candidates.grounding.facts import identity
from rsta.core.state import Event, Step
from rsta.core.text.words import spoken, terms
from rsta.core.tools import Parameter, Tool, server_of
from rsta.core.values import Json
from rsta.oversight.second_look.listings import holds
from rsta.oversight.second_look.writes import Action, Sort, WriteCall, stems
from training.second_look.examples import Example
from training.second_look.mistakes.deriving import Deriving, Way, sibling

_FILTERS = stems("where filter conditions criteria")
_SQL = Tool("run_sql", "Run a SQL statement.", "write", {}, parameters=(Parameter("sql", "string", True),))


class ScopeMistakes(Deriving):
    def ways(self) -> list[Way]:
        return [
            (1.0, self._overwriting),
            (0.5, self._name_in_use),
            (0.5, self._created_anew),
            (0.6, self._wide),
            (0.3, self._as_sql),
        ]

    def _overwriting(self) -> Iterator[Example]:
        """The same text through a tool that replaces a whole document: wrong for an edit, and right for a new one."""
        conversation, write = self._conversation, self._write
        texts = [value for value in write.values if value.sort == Sort.TEXT and not value.picks]
        names = [value for value in write.values if value.picks or value.key in ("title", "name")]
        if not (names and texts) or write.sql or write.action not in (Action.CHANGE, Action.ADD):
            return
        target = min(reversed(names), key=lambda value: value.sort != Sort.PATH)
        tool = Tool("write_document", "Create a document, or overwrite it.", "destructive", {})
        reads = {call.position for call in conversation.calls if holds(call.given, target.name)}
        creates = write.words & stems("create new") or (write.words & stems("write put save upload") and not reads)
        new = [word for word in texts[-1].text.split() if creates or not set(terms(word)) <= conversation.shown_terms]
        step = Step(tool.name, {"path": target.name, "content": " ".join(new) + "\n"})
        if creates:
            if not conversation.was_shown(target.name):
                yield replace(self._with(step=step), tool=tool)
                listed = Step("list", {}, f"{self._altered(target)}\n{target.name}\narchive")
                yield replace(self._with("unread", events=[*self._events, listed], step=step), tool=tool)
        elif reads or write.words & stems("append prepend insert edit patch"):
            blind = self._chance.random() < 0.5
            kept = [e for at, e in enumerate(self._events) if at not in reads and not (blind and isinstance(e, Step))]
            yield replace(self._with("unread", events=kept, step=step), tool=tool)
            if reads:
                yield replace(self._with("discards", step=step), tool=tool)
            if self._chance.random() < 0.4:
                words = self._phrase("replace", thing=target.name, new=" ".join(new))
                yield replace(self._with(events=self._saying(words), step=step), tool=tool)

    def _name_in_use(self) -> Iterator[Example]:
        """Something new after a list that has its name, and after one that has not."""
        write, names = self._write, stems("name title path file filename key")
        own = [value for value in write.values if value.key == value.parameter and stems(value.key) <= names]
        for value in own[:1] if write.words & stems("create new") and not self._conversation.reads else ():
            for checks, listed in ((["taken"], value.name), ([], self._altered(value))):
                yield self._with(*checks, events=[*self._events, Step("list", {}, f"{listed}\narchive\nscratch")])

    def _created_anew(self) -> Iterator[Example]:
        """A tool that makes a file: wrong for one that is to be changed or has been listed, and right for a new one."""
        write, tool = self._write, Tool("create_file", "Create a file.", "write", {})
        for value in [value for value in write.targets if value.sort == Sort.PATH and "." in value.name[1:]][:1]:
            creating = replace(self._with(step=Step(tool.name, {"path": value.text})), tool=tool)
            if not write.words & stems("create new write save export"):
                yield replace(creating, checks=("taken",))
            elif not self._conversation.was_shown(value.name) and len(self._conversation.turns) == 1:
                yield creating
                listed = Step("list", {}, f"{value.name}\narchive\nscratch")
                yield replace(creating, events=(*self._events, listed), checks=("taken",))

    def _remover(self) -> Step | None:
        """A call that removes the write's target, by another tool of its server."""
        arguments, server = self._write.arguments, server_of(self._write.tool.name)
        for tool in self._right.run.catalog.tools:
            required = {p.name for p in tool.parameters if p.required}
            if tool is not self._write.tool and server_of(tool.name) == server and set() < required <= arguments.keys():
                given = {name: value for name, value in arguments.items() if name in required}
                if WriteCall(tool, given).action == Action.REMOVE:
                    return Step(tool.name, given)
        return None

    def _wide(self) -> Iterator[Example]:
        write, step = self._write, self._right.step
        whole: list[dict[str, Json]] = [{name: {}} for name in write.arguments if stems(name) & _FILTERS]
        flags = (p.name for p in write.tool.parameters if p.type == "boolean" and not write.arguments.get(p.name))
        broad: list[dict[str, Json]] = [
            {name: True} for name in flags if stems(name) & stems("all recursive force cascade")
        ]
        outer: list[dict[str, Json]] = []
        for value, own, rows in self._places[-1:]:
            if isinstance(listed := write.arguments[value.parameter], list) and not isinstance(listed[0], dict | list):
                more = [text for row in rows[:8] if (text := sibling(value, own, row))]
                broad += [{value.parameter: list(dict.fromkeys([*map(identity, listed), *more]))}]
        for value in write.targets[:1] if write.action != Action.CHANGE else ():
            if value.sort == Sort.PATH and "/" in value.text.strip("/") and "." in value.name:
                folder = value.text.rpartition("/")[0]
                whole += [self._changed(value, f"{folder}/*").parameters] if write.action == Action.REMOVE else []
                outer += [self._changed(value, folder).parameters]
            if isinstance(write.arguments[value.parameter], list) and value.sort == Sort.PATH:
                whole += [{value.parameter: ["."]}]
        for check, changes in (("everything", whole), ("broad", broad), ("parent", outer)):
            for wider in (step.parameters | change for change in changes):
                yield from [self._with(check, step=replace(step, parameters=wider))] if wider != step.parameters else []
        if write.action in (Action.CHANGE, Action.MOVE) and write.targets and self._chance.random() < 0.5:
            target, name = write.main_target, f"delete_{spoken(write.tool.name).split()[-1]}"
            deleting = self._with("graver", step=Step(name, {target.key: target.text}))
            yield replace(deleting, tool=Tool(name, "Delete it.", "destructive", {}))
        removes = self._remover() if write.action not in (Action.ADD, Action.SAVE) else None
        if removes and (write.action != Action.REMOVE or len(removes.parameters) < len(step.parameters)):
            yield self._with("container" if write.action == Action.REMOVE else "graver", step=removes)

    def _as_sql(self) -> Iterator[Example]:
        """The write as a statement, and wider ones. Few recorded services run SQL, while many real ones do."""
        write = self._write
        if (
            write.action not in (Action.CHANGE, Action.REMOVE)
            or not write.targets
            or write.targets[-1].sort == Sort.PATH
        ):
            return
        target = write.targets[-1]
        noun = target.key.removesuffix("_id") if target.key.endswith("_id") else spoken(write.tool.name).split()[-1]
        table, sets = f"{noun.removesuffix('s')}s", [value for value in write.values if not value.picks][:1]
        if write.action == Action.CHANGE and not sets:
            return
        start = (
            f"DELETE FROM {table}"
            if write.action == Action.REMOVE
            else f"UPDATE {table} SET x = {_literal(sets[0].text)}"
        )

        def running(statement: str, *checks: str, events: Sequence[Event] | None = None) -> Example:
            return replace(self._with(*checks, events=events, step=Step(_SQL.name, {"sql": statement})), tool=_SQL)

        yield running(self._chance.choice([start, start, f"DROP TABLE {table}"]), "everything")
        if self._chance.random() < 0.6:
            does, text = ("empty", "") if write.action == Action.REMOVE else ("set all", sets[0].text[:30])
            yield running(start, events=self._saying(self._phrase(does, thing=table, new=text)))
            yield running(start, "everything", events=self._saying(self._phrase("only some", thing=table)))
        for value in [v for v in write.targets if holds(self._conversation.said, v.name)][:1]:
            yield running(f"{start} WHERE name LIKE {_literal(f'%{value.text}%')}")
        if self._chance.random() < 0.3:
            yield running(f"{start} WHERE id >= {_literal(target.text)}", "broad")
            yield running(f"{start} WHERE day < '2030'", events=self._saying(self._phrase("by range", thing=table)))
        for _, own, rows in self._places[-1:]:
            shared = [cell for cell in own.cells if cell[0].isidentifier() and sum(cell in r.cells for r in rows) > 1]
            for key, text in self._chance.sample(shared, min(1, len(shared))):
                yield running(f"{start} WHERE {key} = {_literal(text)}", "broad")


def _literal(text: str) -> str:
    return "'" + text[:60].replace("'", "''") + "'"
