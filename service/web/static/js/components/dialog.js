import { h, replaceChildren } from "../dom.js";
import { renderIconButton } from "./blocks.js";
import { createForm } from "./form.js";
import { renderIcon } from "./icons.js";

/** Open a modal dialog. `content` is called with a close function and a signal that aborts on close. */
export function openDialog(title, content, { wide = false } = {}) {
  const abortController = new AbortController();
  const element = h("dialog", { class: wide ? "wide" : null });
  const closeDialog = () => element.close();
  const heading = h("h2", title);
  element.ariaLabel = heading.textContent;
  element.onclose = () => {
    abortController.abort();
    element.remove();
  };
  element.append(
    h(
      "div.stack",
      h("div.heading", heading, renderIconButton("close", "Close", closeDialog)),
      content(closeDialog, abortController.signal),
    ),
  );
  document.body.append(element);
  element.showModal();
  element.querySelector("input, select, textarea")?.focus();
}

export const renderDialogActions = (submitLabel, closeDialog, danger = false) =>
  h(
    "div.actions.end",
    h("button", { type: "button", onclick: closeDialog }, "Cancel"),
    h(danger ? "button.danger" : "button.primary", submitLabel),
  );

/** Open a dialog containing one form. It closes when `submit` resolves. */
export function openFormDialog({ title, submitLabel, danger = false, wide = false, submit }, ...content) {
  openDialog(
    title,
    (closeDialog) =>
      createForm(
        async (values) => {
          await submit(values);
          closeDialog();
        },
        content,
        renderDialogActions(submitLabel, closeDialog, danger),
      ),
    { wide },
  );
}

/** Open a dialog that shows `secret` with a copy button. */
export function openCopyDialog(title, description, label, secret, ...footer) {
  const input = h("input", {
    readonly: true,
    value: secret,
    "aria-label": label,
    onfocus: () => input.select(),
  });
  async function copySecret({ currentTarget: button }) {
    await navigator.clipboard.writeText(secret);
    replaceChildren(button, renderIcon("check"), "Copied");
  }
  openDialog(title, () => [
    h("p", description),
    h("div.inline", input, navigator.clipboard && h("button.primary", { onclick: copySecret }, "Copy")),
    footer,
  ]);
}

export function closeAllDialogs() {
  for (const dialog of [...document.querySelectorAll("dialog")].reverse()) dialog.close();
}
