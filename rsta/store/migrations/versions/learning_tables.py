"""Models and promotions; and where each trajectory came from."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("trajectories", sa.Column("imported", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("trajectories", sa.Column("task_key", sa.Text))
    op.create_table(
        "models",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("hash", sa.String(32), sa.ForeignKey("contents.hash"), nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("report", sa.Text, nullable=False),
    )
    op.create_table(
        "promotions",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("serving", sa.Integer, sa.ForeignKey("models.id")),
        sa.Column("shadow", sa.Integer, sa.ForeignKey("models.id")),
        sa.Column("basis", sa.String(16), nullable=False),
    )
