// API tokens.

import { sendJson } from "../api.js";
import { renderCard, renderEmptyState, renderTable } from "../components/blocks.js";
import { openCopyDialog, openFormDialog } from "../components/dialog.js";
import { renderCheckbox, renderField, renderTextInput } from "../components/form.js";
import { createPagedList } from "../components/live.js";
import { h, renderUserText, replaceChildren } from "../dom.js";
import { formatDateTime } from "../format.js";
import { Poller } from "../poller.js";

export function mountTokensPage(main) {
  document.title = "API · PERC";
  const poller = new Poller("/tokens?limit=1", () => 30);

  function openNewTokenDialog() {
    async function submitForm(values) {
      const { token } = await sendJson("POST", "/tokens", values);
      await poller.notifyEdit();
      // Deferred until this dialog has closed and restored the focus.
      setTimeout(() =>
        openCopyDialog("Your new token", "Copy it now. It is not shown again.", "Token", token),
      );
    }
    openFormDialog(
      { title: "New token", submitLabel: "Create", submit: submitForm },
      renderField("Name", renderTextInput("name", "", { required: true }), "Who or what will use it."),
      renderCheckbox("Read-only: it can read results and look up records, and change nothing", {
        name: "read_only",
      }),
    );
  }

  function openRevokeDialog(token) {
    const submitForm = () => sendJson("DELETE", `/tokens/${token.id}`).then(() => poller.notifyEdit());
    openFormDialog(
      {
        title: ["Revoke ", renderUserText(token.name), "?"],
        submitLabel: "Revoke",
        danger: true,
        submit: submitForm,
      },
      h("p", "Scripts that use it are refused, and browsers that signed in with it are signed out."),
    );
  }

  const columns = [
    { title: "Name", cell: (token) => h("span.row-name", renderUserText(token.name)) },
    { title: "Access", cell: (token) => (token.read_only ? "Read-only" : "Full") },
    { title: "Created", cell: (token) => formatDateTime(token.created_at) },
    {
      numeric: true,
      cell: (token) => h("button.small", { onclick: () => openRevokeDialog(token) }, "Revoke"),
    },
  ];
  replaceChildren(
    main,
    h("header.title", h("h1", "API"), h("a.button", { href: "/api/docs" }, "REST reference")),
    renderCard(
      {
        title: "Tokens",
        description: "A full token can do all that this dashboard can, and signs in to it.",
        actions: h("button.primary", { onclick: openNewTokenDialog }, "New token"),
      },
      createPagedList({ poller }, { path: "/tokens" }, (tokens) =>
        tokens.length
          ? renderTable("Tokens", columns, tokens, { getRowKey: (token) => token.id, stacked: true })
          : renderEmptyState(
              "No named tokens",
              "Give each script or person a token of its own, so that you can revoke it alone.",
            ),
      ),
    ),
  );
}
