"""A source of your own. Serve it with `sources: [{provider: "own_source:Reports"}]`."""

REPORTS = {"sales": "orders and revenue by week", "returns": "returned products and their reasons"}


class Reports:
    """One tool for each report. A real source would read them from a registry or a database."""

    def tools(self) -> list[dict]:
        return [
            {
                "name": f"get_{name}_report",
                "description": f"Get the report of {subject}.",
                "inputSchema": {"type": "object", "properties": {"year": {"type": "integer"}}},
                "annotations": {"readOnlyHint": True},
            }
            for name, subject in REPORTS.items()
        ]
