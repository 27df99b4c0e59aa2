"""Opens the signals that rsta.yaml declares."""

from rsta.config.loader import ConfigFile, no_such_file
from rsta.core.errors import ConfigError, did_you_mean
from rsta.signals.files import FileSignal
from rsta.signals.join import Signals


def build_signals(file: ConfigFile) -> Signals:
    providers = {}
    for name, signal in file.config.signals.items():
        if not signal.file.exists():
            raise ConfigError(file.at(("signals", name, "file"), no_such_file(signal.file)))
        try:
            providers[name] = FileSignal(signal)
        except ConfigError as error:
            raise ConfigError(file.at(("signals", name), str(error))) from None
    for place, expression in file.expressions():
        for _, name, field in (ref for ref in expression.references if ref[0] == "signals" and len(ref) == 3):
            known = [*providers[name].rows.columns, *(file.config.signals[name].default or ())]
            if field not in known:
                message = (
                    f"the signal {name} has no field {field!r}.{did_you_mean(field, known)} It has {', '.join(known)}."
                )
                raise ConfigError(file.at(place, message))
    return Signals(file.config.signals, providers)
