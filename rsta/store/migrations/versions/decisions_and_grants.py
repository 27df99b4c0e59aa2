"""Every decision on a request, grants, cancellations, and columns by which requests are filtered."""

import json
from contextlib import suppress

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_BATCH = 1_000


def upgrade() -> None:
    op.add_column("approvals", sa.Column("kind", sa.String(16)))
    op.add_column("approvals", sa.Column("delegate", sa.Text))
    op.add_column("approvals", sa.Column("principal_id", sa.Text))
    op.add_column("approvals", sa.Column("rules", sa.Text))
    op.add_column("approvals", sa.Column("announced", sa.Text))
    op.add_column("approvals", sa.Column("grant_id", sa.String(32)))
    op.create_index("ix_approvals_grant_id", "approvals", ["grant_id"])
    op.create_index("ix_approvals_call_key", "approvals", ["call_key"])
    op.create_table(
        "approval_decisions",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("approval_id", sa.String(32), sa.ForeignKey("approvals.id"), nullable=False, index=True),
        sa.Column("trajectory_id", sa.String(32), sa.ForeignKey("trajectories.id"), nullable=False, index=True),
        sa.Column("decided_at", sa.Double, nullable=False),
        sa.Column("decided_by", sa.Text),
        sa.Column("channel", sa.String(16)),
        sa.Column("yes", sa.Boolean, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("counted", sa.Boolean, nullable=False),
    )
    op.create_table(
        "grants",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("holder", sa.String(32), nullable=False, index=True),
        sa.Column("trajectory_id", sa.String(32), sa.ForeignKey("trajectories.id"), nullable=False, index=True),
        sa.Column("status", sa.String(16), nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("until", sa.Double, nullable=False),
        sa.Column("terms", sa.Text, nullable=False),
        sa.Column("calls", sa.Integer, nullable=False),
        sa.Column("spent", sa.Text, nullable=False),
        sa.Column("revoked_at", sa.Double),
        sa.Column("revoked_by", sa.Text),
    )
    op.create_index("ix_grants_status", "grants", ["status", "until"])
    op.create_table(
        "cancellations",
        sa.Column("key", sa.String(32), primary_key=True),
        sa.Column("created_at", sa.Double, nullable=False, index=True),
    )
    op.execute(
        "INSERT INTO approval_decisions"
        " (approval_id, trajectory_id, decided_at, decided_by, channel, yes, reason, counted)"
        " SELECT id, trajectory_id, decided_at, decided_by, channel, status != 'rejected', reason, 1 = 1"
        " FROM approvals WHERE decided_at IS NOT NULL ORDER BY decided_at"
    )
    _fill_columns(op.get_bind())


def _fill_columns(connection: sa.Connection) -> None:
    batch = sa.text(f"SELECT id, request FROM approvals WHERE id > :after ORDER BY id LIMIT {_BATCH}")
    fill = sa.text(
        "UPDATE approvals SET kind = :kind, delegate = :delegate, principal_id = :principal_id, rules = :rules"
        " WHERE id = :id"
    )
    after = ""
    while rows := connection.execute(batch, {"after": after}).all():
        filled = []
        for id, text in rows:
            with suppress(ValueError, TypeError, KeyError):  # a damaged row stays as it is
                request = json.loads(text)
                rules = json.dumps(request["rules"], separators=(",", ":"), ensure_ascii=False)
                copied = {name: request[name] for name in ("kind", "delegate", "principal_id")}
                filled.append(copied | {"id": id, "rules": rules})
        if filled:
            connection.execute(fill, filled)
        after = rows[-1].id
