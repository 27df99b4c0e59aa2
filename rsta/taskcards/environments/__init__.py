"""Black-box worlds: real tools or back ends that can only be reset, called and scored."""

ENVIRONMENTS: dict[str, str] = {
    "bfcl": "rsta.taskcards.environments.bfcl.environment:Bfcl",
    "bfcl-split": "rsta.taskcards.environments.bfcl.split:BfclSplit",
    "upkeep": "rsta.taskcards.environments.upkeep.environment:Upkeep",
}
"""Those that come with rsta: by name, `module:Class`."""
