"""Sessions that replicas share, the console's sign-ins, and indexes for its pages and for pruning."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_index("ix_trajectories_created", "trajectories", ["created_at", "id"])
    op.create_index("ix_approvals_status", "approvals", ["status", "created_at"])
    op.create_index("ix_approvals_trajectory_id", "approvals", ["trajectory_id"])
    op.create_table(
        "sessions",
        sa.Column("key", sa.String(32), primary_key=True),
        sa.Column("trajectory_id", sa.String(32), sa.ForeignKey("trajectories.id"), nullable=False, index=True),
        sa.Column("created_at", sa.Double, nullable=False),
    )
    op.create_table(
        "sign_ins",
        sa.Column("hash", sa.String(64), primary_key=True),
        sa.Column("key_hash", sa.String(64)),
        sa.Column("caller", sa.Text, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
    )
