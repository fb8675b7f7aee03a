from typing import Any

from apiflask import APIBlueprint

from service.queries import lists
from service.web import credentials, current
from service.web.schemas.common import (
    Page,
    Paging,
    paginate_query,
)
from service.web.schemas.tokens import CreatedToken, NewToken, TokenOut

blueprint = APIBlueprint("tokens", __name__)


@blueprint.post("/tokens")
@blueprint.input(NewToken, arg_name="body")
@blueprint.output(CreatedToken, 201)
def create_token(body: NewToken) -> dict[str, Any]:
    """Make a named API token."""
    token, secret = credentials.create_token(current.get_context(), body.name, body.read_only)
    return {**vars(token), "token": secret}


@blueprint.get("/tokens")
@blueprint.input(Paging, "query", arg_name="paging")
@blueprint.output(Page[TokenOut])
def list_tokens(paging: Paging) -> dict[str, Any]:
    """List the named tokens."""
    with current.get_context().read() as session:
        return paginate_query(session, lists.select_tokens(), paging)


@blueprint.delete("/tokens/<id:token_id>")
@blueprint.output({}, 204)
def revoke_token(token_id: str) -> str:
    """Revoke a token, and sign out every browser that used it."""
    credentials.revoke_token(current.get_context(), token_id)
    return ""
