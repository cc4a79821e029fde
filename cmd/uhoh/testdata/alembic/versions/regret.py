import sqlalchemy as sa
from alembic import op

revision, down_revision = "regret", "start"


def upgrade():
    op.execute("UPDATE users SET name = upper(name)")
    op.drop_column("users", "email")
    op.add_column("users", sa.Column("active", sa.Boolean, nullable=False, server_default="true"))
    op.drop_table("posts")
    op.create_table("notes", sa.Column("id", sa.Integer, primary_key=True))
