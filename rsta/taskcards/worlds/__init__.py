"""The worlds that come with rsta. Their rates and costs are made up, so what is measured in them is simulated."""

WORLDS = {
    name: f"{__name__}.{name}:{name.capitalize()}" for name in ("hardware", "grocery", "travel", "workflow", "deploy")
}
