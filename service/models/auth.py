"""Who may act as the owner."""

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from service.models.base import Base, Serial, Timestamp, generate_id


class ApiToken(Base):
    __tablename__ = "api_tokens"

    id: Mapped[str] = mapped_column(primary_key=True, default=generate_id)
    name: Mapped[str] = mapped_column(unique=True)
    digest: Mapped[str] = mapped_column(unique=True)
    read_only: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[Timestamp]


class SignIn(Base):
    """A browser's session. It ends with the token that opened it."""

    __tablename__ = "sign_ins"

    digest: Mapped[str] = mapped_column(primary_key=True)
    token_digest: Mapped[str]
    expires_at: Mapped[Timestamp]


class FailedSignIn(Base):
    __tablename__ = "failed_sign_ins"
    __table_args__ = (Index(None, "address", "at"),)

    id: Mapped[Serial]
    address: Mapped[str]
    at: Mapped[Timestamp]
