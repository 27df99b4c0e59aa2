"""Checks that what one part of rsta.yaml names, another part declares."""

import re

from rsta.config.file import ConfigFile
from rsta.config.mistakes import Place
from rsta.core.errors import ConfigError, did_you_mean
from rsta.core.hand_offs import LEAD
from rsta.core.ledger import HEALTH, HEALTH_FIELDS
from rsta.core.redaction import field_name


def check_names(file: ConfigFile) -> None:
    """Raises ConfigError if a name is repeated, or an expression reads something that is not declared."""
    names: set[tuple[str, str]] = set()
    for section, entry, number in file.rules_and_risks():
        if (section, entry.name) in names:
            raise ConfigError(
                file.at((section, number, "name"), f"two {section} are named {entry.name!r}. Rename one.")
            )
        names.add((section, entry.name))
    for number, named in enumerate(file.config.learning.riskier or ()):
        signal, _, column = named.partition(".")
        if signal not in file.config.signals or not column:
            guess = did_you_mean(signal, file.config.signals) if column else ""
            advice = f"{guess} Write SIGNAL.FIELD, of a declared signal."
            raise ConfigError(file.at(("learning", "riskier", number), f"{named!r} names no signal's field.{advice}"))
    for name, member in file.config.delegates.items():
        known = [LEAD, *file.config.delegates]
        if unknown := next((other for other in member.hears_from if other not in known), None):
            advice = f"{did_you_mean(unknown, known)} Known: {', '.join(known)}."
            raise ConfigError(file.at(("delegates", name, "hears_from"), f"there is no delegate {unknown!r}.{advice}"))
    for place, expression in file.expressions():
        for name in expression.uses("signals"):
            if name in file.config.signals and file.config.signals[name].by == "lookup":
                raise ConfigError(file.at(place, f"the signal {name} joins no call. Write lookup({name!r}, KEY)."))
        for name in (*(name for name in expression.uses("signals") if name != HEALTH), *expression.lookups):
            if name not in file.config.signals:
                remedy = did_you_mean(name, file.config.signals) or " Declare it under `signals:`."
                raise ConfigError(file.at(place, f"there is no signal named {name!r}.{remedy}"))
        for name in expression.uses("totals"):
            if name not in file.config.totals:
                remedy = did_you_mean(name, file.config.totals) or " Declare it under `totals:`."
                raise ConfigError(file.at(place, f"there is no total named {name!r}.{remedy}"))
        for reference in () if HEALTH in file.config.signals else expression.references:
            if reference[:2] == ("signals", HEALTH) and reference[2:] and reference[2] not in HEALTH_FIELDS:
                advice = f"{did_you_mean(reference[2], HEALTH_FIELDS)} It has {', '.join(HEALTH_FIELDS)}."
                raise ConfigError(file.at(place, f"the signal {HEALTH} has no field {reference[2]!r}.{advice}"))


def _readers(file: ConfigFile) -> list[tuple[Place, str]]:
    """The text of all that reads a call's or a principal's values."""
    readers: list[tuple[Place, str]] = [(place, expression.source) for place, expression in file.expressions()]
    readers += [(("signals", name), one.by or one.key or "") for name, one in file.config.signals.items()]
    for name, total in file.config.totals.items():
        readers += [(("totals", name), part.source) for part in total.expressions]
    return readers


def principal_fields_read(file: ConfigFile) -> set[str]:
    """Errs towards too many: every name in whatever mentions the principal."""
    sources = [source for _, source in _readers(file) if "principal" in source]
    named = {name for _, expression in file.expressions() for name in expression.uses("principal")}
    return named | {word for source in sources for word in re.findall(r"\w+", source)}


def check_redacted(file: ConfigFile) -> None:
    """A rule that compared a mask would quietly let calls through."""
    if not (hidden := file.redactor.fields):
        return
    for place, source in _readers(file):
        if named := next((word for word in re.findall(r"\w+", source) if field_name(word) in hidden), None):
            remedy = "Take it out of `redact.fields`, or do without it here."
            raise ConfigError(file.at(place, f"this reads {named}, which is redacted. {remedy}"))
