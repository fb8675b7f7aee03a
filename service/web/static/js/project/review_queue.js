// The review queue: one uncertain entity at a time, decided by button or keyboard.

import { getJson } from "../api.js";
import { renderEmptyState, renderGroupedTable, renderTag } from "../components/blocks.js";
import { createLiveView } from "../components/live.js";
import { buildComparisonColumns, fetchRecordsByIds } from "../components/records.js";
import { h } from "../dom.js";
import { formatCount, formatEntityCount, formatProbability } from "../format.js";
import { reportFailure } from "./controls.js";
import { openEntityDialog, renderEntityHeading } from "./details.js";

const LOOKAHEAD_COUNT = 20;
const MAX_PAGE_SIZE = 1000;

/** Return the question for the queue `item`, and its actions as { key, label, override }. */
function describeItem({ records, suspect }) {
  const confirmation = { kind: "confirm", records: [records[0].id] };
  if (!suspect)
    return {
      question:
        records.length > 1 ? "Are all these records the same?" : "Is this record right to stand alone?",
      actions: [{ key: "S", label: "Yes, confirm", override: confirmation }],
    };
  const suspectId = suspect.records[0].id;
  if (suspect.kind === "member")
    return {
      question: "Are all these records the same?",
      actions: [
        { key: "S", label: "Same: confirm them all", override: confirmation },
        {
          key: "D",
          label: "Different: split off the last",
          override: { kind: "remove", records: [suspectId] },
        },
      ],
    };
  return {
    question: "Are these two entities the same?",
    actions: [
      {
        key: "S",
        label: "Same: merge them",
        override: { kind: "merge", records: [records[0].id, suspectId] },
      },
      { key: "D", label: "Different: confirm the first", override: confirmation },
    ],
  };
}

async function renderItemRecords(page, { entity, size, records, suspect }) {
  const suspectIds = suspect?.records.map(({ id }) => id) ?? [];
  const memberIds = records.map(({ id }) => id).filter((id) => !suspectIds.includes(id));
  const [members, suspects] = await Promise.all(
    [memberIds, suspectIds].map((ids) => fetchRecordsByIds(page, ids)),
  );

  const groups = [
    {
      heading: renderEntityHeading(
        page,
        entity,
        members.length + (suspect?.kind === "member" ? suspects.length : 0),
        size,
      ),
      rows: members,
    },
  ];
  if (suspect)
    groups.push({
      heading: [
        suspect.kind === "member"
          ? "In doubt"
          : renderEntityHeading(page, suspect.entity, suspects.length, suspect.size),
        renderTag("warn", `Match probability ${formatProbability(suspect.probability)}`),
      ],
      rows: suspects,
    });
  return renderGroupedTable(
    "Records to review",
    buildComparisonColumns(page.project, members, suspects),
    groups,
  );
}

const renderKeyHint = (key) => h("kbd", { "aria-hidden": true }, key);

export function renderReviewQueue(page) {
  const skippedEntities = new Set();
  const undoStack = []; // { overrideId, entity } of each decision made here
  let shownItem = null;
  let shownEditCount = page.poller.editCount;
  let undoneDecision = null; // its entity is shown next, once a round has applied the undo
  let isBusy = false; // from an action until the next item is displayed
  let isSaving = false; // while the action's request is in flight
  let actionCount = 0;

  /** Keep the shown item until the owner acts: a new round must not swap it just before a key press. */
  function chooseItem(items) {
    if (shownItem && (isSaving || shownEditCount === page.poller.editCount)) return shownItem;
    shownEditCount = page.poller.editCount;
    const pendingItems = items.filter(({ entity }) => !skippedEntities.has(entity));
    return pendingItems.find(({ entity }) => entity === undoneDecision?.entity) ?? pendingItems[0] ?? null;
  }

  /** Run `action`, then show the next item. Input is ignored until that item is displayed. */
  async function advanceAfter(action) {
    if (isBusy) return;
    isBusy = true;
    view.ariaBusy = true;
    try {
      isSaving = true;
      await reportFailure(action());
      isSaving = false;
      shownItem = null;
      actionCount += 1;
      await view.refresh();
    } finally {
      isBusy = false;
      view.ariaBusy = null;
    }
  }

  async function applyOverride({ entity }, override) {
    const { id } = await page.sendChange("POST", "/overrides", override);
    undoStack.push({ overrideId: id, entity });
  }

  async function undoLastDecision() {
    await page.sendChange("DELETE", `/overrides/${undoStack.at(-1).overrideId}`);
    undoneDecision = undoStack.pop();
  }

  const renderKeyButton = (key, label, action) =>
    h(
      "button",
      { "data-key": key, "aria-keyshortcuts": key, onclick: () => advanceAfter(action) },
      label,
      renderKeyHint(key),
    );

  async function renderQueue() {
    const awaitedUndo = undoneDecision;
    // Until the undo is applied, the entity still reflects the decision, and confirming it would make that
    // permanent.
    if (awaitedUndo && !(await getJson(`${page.path}/overrides/${awaitedUndo.overrideId}`)).applied)
      return renderEmptyState("Undoing…", "The entity returns when the result has been updated.");
    const { items, total } = await getJson(`${page.path}/review`, {
      limit: Math.min(MAX_PAGE_SIZE, skippedEntities.size + LOOKAHEAD_COUNT),
    });
    const item = (shownItem = chooseItem(items));
    if (undoneDecision === awaitedUndo) undoneDecision = null;
    const undoButton = undoStack.length > 0 && renderKeyButton("U", "Undo last", undoLastDecision);
    if (!item && total > 0)
      return renderEmptyState(
        `You skipped ${formatEntityCount(total)}`,
        null,
        renderKeyButton("R", "Review them", async () => skippedEntities.clear()),
        undoButton,
      );
    if (!item)
      return renderEmptyState(
        "Nothing left to review",
        "To look at a particular record, search for it under Duplicates.",
        undoButton,
      );
    const { question, actions } = describeItem(item);
    return [
      h(
        "div.title-row",
        { role: "status" },
        h("h3.question", question),
        h("span.hint", `${formatCount(total)} in the queue`),
      ),
      h(
        "div.actions.queue-actions",
        actions.map(({ key, label, override }) =>
          renderKeyButton(key, label, () => applyOverride(item, override)),
        ),
        h(
          "button",
          { "data-key": "O", "aria-keyshortcuts": "O", onclick: () => openEntityDialog(page, item.entity) },
          "Open",
          renderKeyHint("O"),
        ),
        renderKeyButton("N", "Skip", async () => skippedEntities.add(item.entity)),
        undoButton,
      ),
      await renderItemRecords(page, item),
    ];
  }

  function handleKeydown(event) {
    const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
    if (
      hasModifier ||
      event.repeat ||
      event.target.matches("input, select, textarea") ||
      document.querySelector("dialog")
    )
      return;
    const buttons = [...view.querySelectorAll("[aria-keyshortcuts]")];
    buttons.find((button) => button.dataset.key === event.key.toUpperCase())?.click();
  }

  const view = createLiveView(
    page,
    () => [page.project.round?.number, page.project.up_to_date, actionCount],
    renderQueue,
  );
  addEventListener("keydown", handleKeydown, { signal: page.signal });
  return h(
    "section.card.stack.review-queue",
    { "aria-label": "Review queue" },
    h("h2.visually-hidden", "Review queue"),
    view,
  );
}
