"""Messages, contents, trajectories, slates and outcomes."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "messages",
        sa.Column("hash", sa.String(32), primary_key=True),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "contents",
        sa.Column("hash", sa.String(32), primary_key=True),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "trajectories",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("updated_at", sa.Double, nullable=False),
        sa.Column("principal_id", sa.Text),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("memory", sa.Text, nullable=False),
    )
    op.create_index("ix_trajectories_principal_id", "trajectories", ["principal_id"], postgresql_using="hash")
    op.create_table(
        "slates",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("trajectory_id", sa.String(32), sa.ForeignKey("trajectories.id"), nullable=False, index=True),
        sa.Column("created_at", sa.Double, nullable=False, index=True),
        sa.Column("trace_id", sa.String(32)),
        sa.Column("catalog_hash", sa.String(32), nullable=False),
        sa.Column("config_hash", sa.String(32), nullable=False),
        sa.Column("model_hash", sa.String(32), nullable=False),
        sa.Column("shown", sa.Integer, nullable=False),
        sa.Column("decision", sa.LargeBinary, nullable=False),
        sa.Column("features", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "outcomes",
        sa.Column("trajectory_id", sa.String(32), sa.ForeignKey("trajectories.id"), primary_key=True),
        sa.Column("id", sa.String(200).with_variant(sa.Text(), "postgresql"), primary_key=True),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("source", sa.String(16), nullable=False),
        sa.Column("success", sa.Boolean),
        sa.Column("report", sa.Text, nullable=False),
    )
