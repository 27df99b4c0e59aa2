"""The parts of a service that its configuration makes, and that an edit of rsta.yaml replaces all at once."""

from collections.abc import Callable

from rsta.config.file import ConfigFile
from rsta.gateway.announcing.announcer import Announcer
from rsta.gateway.context_loader import ContextLoader
from rsta.gateway.delegation.handing import Handing
from rsta.gateway.delegation.team import Team
from rsta.gateway.executor import Executor
from rsta.pipeline import LivePipeline, Reranker
from rsta.principal.stages.explaining import Explainer
from rsta.principal.stages.remembering import Profiles
from rsta.rankers.chat import ChatReranker
from rsta.rankers.confidence import Confidence
from rsta.rankers.serving import Explorer, ServingModel
from rsta.store.log import Log


class ServiceParts:
    """What ranks and runs under one version of the configuration."""

    def __init__(
        self,
        file: ConfigFile,
        pipeline: LivePipeline,
        log: Log,
        announcer: Announcer,
        clock: Callable[[], float],
        before: "ServiceParts | None" = None,
    ) -> None:
        self.file: ConfigFile = file
        self.pipeline = pipeline
        self.profiles = Profiles(file, log.database, pipeline.principal_reranker)
        self.loader = ContextLoader(file, log, pipeline.sources, self.profiles, clock)
        self.learned = ServingModel(file.config, log, pipeline.model, pipeline.oversight.add_risks)
        # A new team would have to fetch its delegates' cards again.
        self.team: Team = (
            before.team
            if before and before.file.config.weights == file.config.weights
            else Team(file, log, clock, self.learned.delegation)
        )
        self.handing = Handing(file, log, self.team, clock)
        self.executor = Executor(file, pipeline, log.database, self.loader.health, announcer, clock)
        self.serving = pipeline.then(*self._rerankers(log))

    def _rerankers(self, log: Log) -> list[Reranker]:
        """The end of the pipeline: the parts that need the log, or that only an agent's slate gets."""
        config = self.file.config
        rerankers: list[Reranker] = [self.team] if config.delegates else []
        rerankers.append(self.learned)
        if (llm := config.llm) and llm.rerank:
            rerankers.append(ChatReranker(llm, llm.rerank, self.pipeline.then(*rerankers).rank_after))
        rerankers.append(Explorer(config, log))
        if config.explanations:
            rerankers.append(Explainer(config.explanations, self.pipeline.principal_reranker))
        return [*rerankers, Confidence()]
