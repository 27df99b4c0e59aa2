"""The worlds that come with rsta. Their rates and costs are made up, so what is measured in them is simulated.

Leave their files and wordings as they are, comments included: a stored sweep goes on only with the same.
"""

WORLDS = {
    name: f"{__name__}.{name}:{name.capitalize()}" for name in ("hardware", "grocery", "travel", "workflow", "deploy")
}
