"""Black-box worlds: real tools or back ends that can only be reset, called and scored."""

ENVIRONMENTS: dict[str, str] = {}
"""Those that come with rsta: by name, `module:Class`."""
