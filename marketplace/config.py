"""The marketplace's database URL and requester accounts."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Account:
    """A requester account. Rows reference `name`, so the keys can be rotated."""

    name: str
    access_key: str
    secret_key: str = field(repr=False)
    charges_fees: bool
    balance_cents: int | None  # the opening balance; None is no limit


@dataclass(frozen=True)
class Config:
    database_url: str = field(repr=False)
    accounts: tuple[Account, ...]

    def __post_init__(self) -> None:
        if not all(account.access_key and account.secret_key for account in self.accounts):
            raise ValueError("Every marketplace account needs an access key and a secret key.")
        names = {account.name for account in self.accounts}
        keys = {account.access_key for account in self.accounts}
        if min(len(names), len(keys)) < len(self.accounts):
            raise ValueError("Two marketplace accounts have the same name or access key.")

    def get_account(self, name: str) -> Account:
        return next(account for account in self.accounts if account.name == name)

    def find_account_by_key(self, access_key: str) -> Account | None:
        return next((account for account in self.accounts if account.access_key == access_key), None)
