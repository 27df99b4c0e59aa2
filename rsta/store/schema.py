"""The log's tables. A change here needs a migration, which a test enforces."""

from sqlalchemy import (
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    UniqueConstraint,
    false,
)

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
    Column("principal_id", Text),
    Column("revision", Integer, nullable=False),
    Column("memory", Text, nullable=False),
    Column("caller_id", Text, nullable=False, server_default="local"),
    Column("imported", Boolean, nullable=False, server_default=false()),
    # Runs of one task share it, and are never split between training and testing. Null: known by its first words.
    Column("task_key", Text),
    # PostgreSQL's usual index refuses a long text.
    Index("ix_trajectories_principal_id", "principal_id", postgresql_using="hash"),
    Index("ix_trajectories_created", "created_at", "id"),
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
    Column("id", String(200).with_variant(Text(), "postgresql"), primary_key=True),
    Column("created_at", Double, nullable=False),
    Column("source", String(16), nullable=False),
    Column("success", Boolean),
    Column("report", Text, nullable=False),
)

calls = Table(
    "calls",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("trajectory_id", String(32), ForeignKey("trajectories.id"), nullable=False, index=True),
    Column("created_at", Double, nullable=False),
    # While a call runs this is its deadline, after which its process counts as dead.
    Column("settled_at", Double, nullable=False, index=True),
    Column("object", Text, nullable=False),
    Column("parameters", Text, nullable=False),
    Column("effect", String(16)),
    Column("status", String(16), nullable=False),
    Column("verdict", String(16), nullable=False),
    Column("context", Text, nullable=False),
    Column("idempotency", String(32)),
    Column("step_hash", String(32)),
    Column("reply", LargeBinary),
    Column("retry_at", Double),
    UniqueConstraint("idempotency", name="uq_calls_idempotency"),
)

approvals = Table(
    "approvals",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("holder", String(32), nullable=False),
    Column("call_key", String(32), nullable=False, index=True),
    Column("trajectory_id", String(32), ForeignKey("trajectories.id"), nullable=False, index=True),
    Column("status", String(16), nullable=False),
    Column("created_at", Double, nullable=False, index=True),
    Column("expires_at", Double, nullable=False),
    Column("request", Text, nullable=False),
    Column("decided_at", Double),
    Column("decided_by", Text),
    Column("channel", String(16)),
    Column("reason", Text),
    Column("call_id", Integer, ForeignKey("calls.id"), index=True),
    Column("announce_at", Double, index=True),
    Column("link_hash", String(64), index=True),
    # These four repeat parts of `request`, so that the database can filter and count. Null where that was damaged.
    Column("kind", String(16)),
    Column("delegate", Text),
    Column("principal_id", Text),
    Column("rules", Text),
    # Hashes of the destinations that have taken it, so that a retry tells nobody twice.
    Column("announced", Text),
    # No foreign key, since a grant may be pruned before the calls that it let through.
    Column("grant_id", String(32), index=True),
    Index("ix_approvals_holder", "holder", "expires_at"),
    Index("ix_approvals_status", "status", "created_at"),
)

# In the order of `id`. A request's own row repeats the last decision that counted.
approval_decisions = Table(
    "approval_decisions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("approval_id", String(32), ForeignKey("approvals.id"), nullable=False, index=True),
    Column("trajectory_id", String(32), ForeignKey("trajectories.id"), nullable=False, index=True),
    Column("decided_at", Double, nullable=False),
    Column("decided_by", Text),
    Column("channel", String(16)),
    Column("yes", Boolean, nullable=False),
    Column("reason", Text),
    Column("counted", Boolean, nullable=False),
)

grants = Table(
    "grants",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("holder", String(32), nullable=False, index=True),
    # Of the request from which it was made, whatever its scope.
    Column("trajectory_id", String(32), ForeignKey("trajectories.id"), nullable=False, index=True),
    Column("status", String(16), nullable=False),
    Column("created_at", Double, nullable=False),
    Column("until", Double, nullable=False),
    Column("terms", Text, nullable=False),
    Column("calls", Integer, nullable=False),
    # A decimal number as text, so that adding cents loses nothing.
    Column("spent", Text, nullable=False),
    Column("revoked_at", Double),
    Column("revoked_by", Text),
    Index("ix_grants_status", "status", "until"),
)

tallies = Table(
    "tallies",
    metadata,
    Column("source", String(32), primary_key=True),
    Column("definition", String(32), primary_key=True),
    Column("key", String(32), nullable=False),
    Column("created_at", Double, nullable=False),
    Column("amount", Double, nullable=False),
    Column("witnessed", Boolean, nullable=False),
    Index("ix_tallies_key", "definition", "key", "created_at"),
)

keys = Table(
    "keys",
    metadata,
    Column("hash", String(64), primary_key=True),
    Column("name", Text, nullable=False, index=True),
    Column("authority", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("expires_at", Double),
    Column("revoked_at", Double),
)

models = Table(
    "models",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("hash", String(32), ForeignKey("contents.hash"), nullable=False),
    Column("created_at", Double, nullable=False),
    Column("report", Text, nullable=False),
)

# The last row is in force. A null stands for the bundled model alone, or for no shadow.
promotions = Table(
    "promotions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("created_at", Double, nullable=False),
    Column("serving", Integer, ForeignKey("models.id")),
    Column("shadow", Integer, ForeignKey("models.id")),
    Column("basis", String(16), nullable=False),
)

sessions = Table(
    "sessions",
    metadata,
    Column("key", String(32), primary_key=True),
    Column("trajectory_id", String(32), ForeignKey("trajectories.id"), nullable=False, index=True),
    Column("created_at", Double, nullable=False),
)

# Of calls that wait, by MCP clients without a session. The key is a hash of the caller and the request's id.
cancellations = Table(
    "cancellations",
    metadata,
    Column("key", String(32), primary_key=True),
    Column("created_at", Double, nullable=False, index=True),
)

sign_ins = Table(
    "sign_ins",
    metadata,
    Column("hash", String(64), primary_key=True),
    # Null for one that a JWT made.
    Column("key_hash", String(64)),
    Column("caller", Text, nullable=False),
    Column("expires_at", Double, nullable=False),
)

memories = Table(
    "memories",
    metadata,
    # A hash of the principal's id, which may be too long for a key.
    Column("owner", String(32), primary_key=True),
    Column("id", String(32), primary_key=True),
    Column("body", Text, nullable=False),
)

hand_offs = Table(
    "hand_offs",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("trajectory_id", String(32), ForeignKey("trajectories.id"), nullable=False, index=True),
    Column("created_at", Double, nullable=False, index=True),
    Column("until", Double, nullable=False, index=True),
    Column("tool", Text, nullable=False),
    # The protocol and its members, and those who could not be reached, with spaces between.
    Column("way", Text, nullable=False),
    Column("absent", Text, nullable=False),
    Column("status", String(16), nullable=False),
    Column("body", Text, nullable=False),
)
