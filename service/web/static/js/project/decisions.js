// The owner's decisions (overrides) on which records belong together.

import { renderCard, renderEmptyState, renderTag, showToast } from "../components/blocks.js";
import { closeAllDialogs, openFormDialog } from "../components/dialog.js";
import { renderField, renderTextInput } from "../components/form.js";
import { createAsyncView, createPagedList } from "../components/live.js";
import { loadRecordNamer } from "../components/records.js";
import { h, renderUserText } from "../dom.js";
import { formatDate, formatPlural } from "../format.js";
import { reportFailure } from "./controls.js";

const KINDS = {
  confirm: ["Confirm", "This entity is right as it is."],
  merge: ["Merge", "These records, and so their entities, become one."],
  never_merge: ["Never merge", "No two of these records will share an entity."],
  split: ["Split off", "These records leave their entity, and stay together."],
  remove: ["Split off", "This record leaves its entity."],
};
const MAX_LISTED_RECORDS = 6;

/** Render the names of the first MAX_LISTED_RECORDS of `ids`. */
async function renderRecordList(page, ids) {
  const listedIds = ids.slice(0, MAX_LISTED_RECORDS);
  return h(
    "div.lines",
    listedIds.map(await loadRecordNamer(page, listedIds)),
    ids.length > listedIds.length &&
      h("span.hint", `and ${formatPlural(ids.length - listedIds.length, "other")}`),
  );
}

/**
 * Prompt for a note, then create the override on `records`. A conflict with earlier overrides is shown in
 * the dialog.
 */
export function openDecisionDialog(page, kind, records) {
  const [submitLabel, effect] = KINDS[kind];
  const ids = records.map(({ id }) => id);
  async function submitForm({ note }) {
    await page.sendChange("POST", "/overrides", { kind, records: ids, note: note ?? "" });
    // The parent dialogs show the result from before the override.
    closeAllDialogs();
    showToast("Saved. You can undo it under Review.");
  }
  openFormDialog(
    { title: submitLabel, submitLabel, submit: submitForm },
    h("p", `${effect} It holds whatever the crowd says, until you undo it.`),
    createAsyncView(() => renderRecordList(page, ids)),
    renderField("Note", renderTextInput("note", ""), "Optional: why you decided so."),
  );
}

export function renderDecisionsCard(page) {
  async function renderRow({ id, kind, records, note, created_at, undone_at, applied }) {
    const undoDecision = () => reportFailure(page.sendChange("DELETE", `/overrides/${id}`));
    return h(
      "li",
      { "data-key": id },
      h(
        "div",
        h(
          "div.title-row",
          h("strong", KINDS[kind][0]),
          undone_at && renderTag("plain", "Undone"),
          !applied && renderTag("active", "Applying"),
        ),
        await renderRecordList(page, records),
        h("p.hint", formatDate(created_at), note && [" · ", renderUserText(note)]),
      ),
      h(
        "button.small",
        { "aria-disabled": Boolean(undone_at), onclick: undone_at ? null : undoDecision },
        "Undo",
      ),
    );
  }
  async function renderOverrides(overrides) {
    if (!overrides.length)
      return renderEmptyState("None yet", "Decide in the queue above, or open any entity.");
    return h("ul.action-list", await Promise.all(overrides.map(renderRow)));
  }
  return renderCard(
    { title: "Your decisions" },
    createPagedList(
      page,
      { path: `${page.path}/overrides`, getVersion: () => page.project.round?.number, limit: 5 },
      renderOverrides,
    ),
  );
}
