"""The log's tables. A change here needs a migration, which a test enforces."""

from sqlalchemy import Boolean, Column, Double, ForeignKey, Integer, LargeBinary, MetaData, String, Table, Text

metadata = MetaData()

messages = Table(
    "messages",
    metadata,
    Column("hash", String(32), primary_key=True),
    Column("body", Text, nullable=False),
)

contents = Table(
    "contents",
    metadata,
    Column("hash", String(32), primary_key=True),
    Column("kind", String(16), nullable=False),
    Column("body", LargeBinary, nullable=False),
)

trajectories = Table(
    "trajectories",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("created_at", Double, nullable=False),
    Column("updated_at", Double, nullable=False),
    Column("principal_id", Text, index=True),
    Column("revision", Integer, nullable=False),
    Column("memory", Text, nullable=False),
)

slates = Table(
    "slates",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("trajectory_id", String(32), ForeignKey("trajectories.id"), nullable=False, index=True),
    Column("created_at", Double, nullable=False, index=True),
    Column("trace_id", String(32)),
    Column("catalog_hash", String(32), nullable=False),
    Column("config_hash", String(32), nullable=False),
    Column("model_hash", String(32), nullable=False),
    Column("shown", Integer, nullable=False),
    Column("decision", LargeBinary, nullable=False),
    Column("features", LargeBinary, nullable=False),
)

outcomes = Table(
    "outcomes",
    metadata,
    Column("trajectory_id", String(32), ForeignKey("trajectories.id"), primary_key=True),
    Column("id", String(200), primary_key=True),
    Column("created_at", Double, nullable=False),
    Column("source", String(16), nullable=False),
    Column("success", Boolean),
    Column("report", Text, nullable=False),
)
