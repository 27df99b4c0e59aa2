"""What is remembered of each principal, and what was given to delegates."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "memories",
        sa.Column("owner", sa.String(32), primary_key=True),
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "hand_offs",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("trajectory_id", sa.String(32), sa.ForeignKey("trajectories.id"), nullable=False, index=True),
        sa.Column("created_at", sa.Double, nullable=False, index=True),
        sa.Column("until", sa.Double, nullable=False, index=True),
        sa.Column("tool", sa.Text, nullable=False),
        sa.Column("way", sa.Text, nullable=False),
        sa.Column("absent", sa.Text, nullable=False),
        sa.Column("status", sa.String(16), nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
