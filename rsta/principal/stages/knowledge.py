"""The shield's knowledge tool: a read-only tool of one of the configured servers."""

from rsta.candidates.sources import Sources
from rsta.config.principal import Knowledge
from rsta.core.errors import ConfigError
from rsta.core.values import compact


def look_up_in(sources: Sources, knowledge: Knowledge, query: str) -> str:
    """Asks the reference tool, and gives its answer as text."""
    sources.await_object(knowledge.tool)
    tool, runner = sources.current(patient=False).tool(knowledge.tool), sources.runner(knowledge.tool)
    if tool is None or runner is None or tool.effect != "read":
        raise ConfigError(f"`shield.knowledge` needs a read-only tool as SERVER.TOOL, and {knowledge.tool} is none.")
    reply = runner.run(tool, {knowledge.parameter: query}, None)
    if reply.status != "ran":
        raise ConfigError(f"{knowledge.tool} failed. {reply.problem}")
    return reply.result if isinstance(reply.result, str) else compact(reply.result)
