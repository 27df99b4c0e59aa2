"""Calls, approvals, tallies and keys; and the owner of each trajectory."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("trajectories", sa.Column("caller_id", sa.Text, nullable=False, server_default="local"))
    op.create_table(
        "calls",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("trajectory_id", sa.String(32), sa.ForeignKey("trajectories.id"), nullable=False, index=True),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("settled_at", sa.Double, nullable=False, index=True),
        sa.Column("object", sa.Text, nullable=False),
        sa.Column("parameters", sa.Text, nullable=False),
        sa.Column("effect", sa.String(16)),
        sa.Column("status", sa.String(16), nullable=False),
        sa.Column("verdict", sa.String(16), nullable=False),
        sa.Column("context", sa.Text, nullable=False),
        sa.Column("idempotency", sa.String(32)),
        sa.Column("step_hash", sa.String(32)),
        sa.Column("reply", sa.LargeBinary),
        sa.Column("retry_at", sa.Double),
        sa.UniqueConstraint("idempotency", name="uq_calls_idempotency"),
    )
    op.create_table(
        "approvals",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("holder", sa.String(32), nullable=False),
        sa.Column("call_key", sa.String(32), nullable=False),
        sa.Column("trajectory_id", sa.String(32), sa.ForeignKey("trajectories.id"), nullable=False),
        sa.Column("status", sa.String(16), nullable=False),
        sa.Column("created_at", sa.Double, nullable=False, index=True),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Column("request", sa.Text, nullable=False),
        sa.Column("decided_at", sa.Double),
        sa.Column("decided_by", sa.Text),
        sa.Column("channel", sa.String(16)),
        sa.Column("reason", sa.Text),
        sa.Column("call_id", sa.Integer, sa.ForeignKey("calls.id"), index=True),
        sa.Column("announce_at", sa.Double, index=True),
        sa.Column("link_hash", sa.String(64), index=True),
    )
    op.create_index("ix_approvals_holder", "approvals", ["holder", "expires_at"])
    op.create_table(
        "tallies",
        sa.Column("source", sa.String(32), primary_key=True),
        sa.Column("definition", sa.String(32), primary_key=True),
        sa.Column("key", sa.String(32), nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("amount", sa.Double, nullable=False),
        sa.Column("witnessed", sa.Boolean, nullable=False),
    )
    op.create_index("ix_tallies_key", "tallies", ["definition", "key", "created_at"])
    op.create_table(
        "keys",
        sa.Column("hash", sa.String(64), primary_key=True),
        sa.Column("name", sa.Text, nullable=False, index=True),
        sa.Column("authority", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("expires_at", sa.Double),
        sa.Column("revoked_at", sa.Double),
    )
