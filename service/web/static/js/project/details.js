// Dialogs for an entity or a pair: the records, the explanation and the override actions.

import { getJson } from "../api.js";
import { renderEmptyState, renderNotice, renderTable, renderTag } from "../components/blocks.js";
import { openDialog } from "../components/dialog.js";
import { renderSearchBox } from "../components/form.js";
import { createAsyncView, createPagedList, withSignal } from "../components/live.js";
import {
  buildRecordColumns,
  fetchRecordsByIds,
  renderMarkedText,
  renderSideBySide,
} from "../components/records.js";
import { h, interceptLinkClick } from "../dom.js";
import { formatCount, formatPlural, formatProbability, formatShownCount } from "../format.js";
import { openDecisionDialog } from "./decisions.js";
import { formatMatchProbability, renderEvidence, renderLinkList } from "./evidence.js";
import { openEraseRecordDialog } from "./tables.js";

const CONFIDENCE_COLUMN = { title: "Confidence", cell: (record) => formatProbability(record.confidence) };

/** Show `entity` at `round`, or at the latest round if `round` is null. */
export function openEntityDialog(page, entity, round = null) {
  const fetchRecords = async () => (await getJson(`${page.path}/graph/records`, { entity, round })).items;
  async function renderPastEntity() {
    const records = await fetchRecords();
    return [
      renderNotice(
        "plain",
        `As it stood at round ${formatCount(round)}. Go to the latest round to see why, or to change it.`,
      ),
      renderTable("Records", buildRecordColumns(page.project, records), records),
    ];
  }
  async function renderCurrentEntity() {
    const [records, explanation] = await Promise.all([
      fetchRecords(),
      getJson(`${page.path}/entities/${entity}`),
    ]);
    return Promise.all([
      renderMembers(page, entity, records, explanation.size),
      renderLinkList(page, "Why these are together", explanation.links, explanation.weakest),
      renderLinkList(page, "Other pairs that were answered", explanation.others),
    ]);
  }
  openDialog(
    `Entity ${entity}`,
    () => createAsyncView(round === null ? renderCurrentEntity : renderPastEntity),
    { wide: true },
  );
}

/** `left` and `right` each have a record `id`. */
export function openPairDialog(page, left, right) {
  async function renderContent() {
    const [pair, explanation] = await Promise.all([
      fetchRecordsByIds(page, [left.id, right.id]),
      getJson(`${page.path}/explanation`, { left: left.id, right: right.id }),
    ]);
    const renderDecisionButton = (kind, label) =>
      h("button", { onclick: () => openDecisionDialog(page, kind, pair) }, label);
    return [
      h(
        "div.heading",
        h(
          "div.title-row",
          explanation.together ? renderTag("good", "Together now") : renderTag("plain", "Apart now"),
          formatMatchProbability(explanation.direct),
        ),
        h(
          "div.actions",
          renderDecisionButton("merge", explanation.together ? "Keep together" : "Merge"),
          renderDecisionButton("never_merge", "Never merge"),
        ),
      ),
      renderSideBySide(pair),
      renderEvidence(explanation.direct),
      explanation.chain.length > 1 &&
        (await renderLinkList(page, "The chain that joins them", explanation.chain, explanation.weakest)),
      await renderLinkList(page, "Links between their entities", explanation.between),
    ];
  }
  openDialog("Two records", () => createAsyncView(renderContent), { wide: true });
}

function renderMembers(page, entity, records, size) {
  const selectedRecords = new Set();

  const createAction = (label, isEnabled, onclick) => ({
    isEnabled,
    button: h("button.small", { disabled: true, onclick }, label),
  });
  const actions = [
    createAction(
      "Split off",
      (selectedCount) => selectedCount > 0 && selectedCount < size,
      () => openDecisionDialog(page, selectedRecords.size > 1 ? "split" : "remove", [...selectedRecords]),
    ),
    createAction(
      "Never merge",
      (selectedCount) => selectedCount > 1,
      () => openDecisionDialog(page, "never_merge", [...selectedRecords]),
    ),
    createAction(
      "Compare two",
      (selectedCount) => selectedCount === 2,
      () => openPairDialog(page, ...selectedRecords),
    ),
    createAction(
      "Erase",
      (selectedCount) => selectedCount === 1,
      () => openEraseRecordDialog(page, ...selectedRecords),
    ),
  ];
  function renderRowCheckbox(record) {
    function handleChange({ target }) {
      selectedRecords[target.checked ? "add" : "delete"](record);
      for (const { button, isEnabled } of actions) button.disabled = !isEnabled(selectedRecords.size);
    }
    return h("input", { type: "checkbox", "aria-label": `Select ${record.id}`, onchange: handleChange });
  }
  const hasSeveralRecords = size > 1;
  const [idColumn, ...fieldColumns] = buildRecordColumns(page.project, records);
  const description = [
    formatPlural(size, "record"),
    size > records.length && `, of which ${formatCount(records.length)} are shown`,
    hasSeveralRecords && ". Tick some to act on them.",
  ];
  const eraseButton = h("button.small", { onclick: () => openEraseRecordDialog(page, records[0]) }, "Erase");
  const confirmButton = h(
    "button.small",
    { onclick: () => openDecisionDialog(page, "confirm", [records[0]]) },
    "Confirm",
  );
  const mergeButton = h(
    "button.small",
    { onclick: () => openMergeSearchDialog(page, entity, records[0]) },
    "Merge with…",
  );
  return [
    h(
      "div.heading",
      h("p.hint", description),
      h(
        "div.actions",
        hasSeveralRecords ? actions.map(({ button }) => button) : eraseButton,
        mergeButton,
        confirmButton,
      ),
    ),
    renderTable(
      "Records",
      hasSeveralRecords
        ? [{ cell: renderRowCheckbox }, idColumn, CONFIDENCE_COLUMN, ...fieldColumns]
        : [idColumn, ...fieldColumns],
      records,
    ),
  ];
}

function openMergeSearchDialog(page, entity, record) {
  const renderRow = ({ entity: key, size, first, match }, terms) =>
    h(
      "li",
      { "data-key": key },
      h(
        "button",
        { onclick: () => openPairDialog(page, record, match ?? first) },
        h("span.lines", renderMarkedText((match ?? first).label, terms)),
        h("span.size", formatPlural(size, "record")),
      ),
    );
  openDialog("Merge with another entity", (_, signal) => {
    let searchText = "";
    const resultList = createPagedList(
      withSignal(page, signal),
      {
        path: `${page.path}/graph/entities`,
        getVersion: () => null,
        limit: 8,
        getQuery: () => ({ q: searchText }),
      },
      (entities, { terms }) => {
        const others = entities.filter((other) => other.entity !== entity);
        return others.length
          ? h(
              "ul",
              others.map((other) => renderRow(other, terms)),
            )
          : renderEmptyState("No other entity matches");
      },
    );
    const searchBox = renderSearchBox((text) => {
      searchText = text;
      resultList.refresh();
    });
    return [
      h("p", "Find it and choose it. You see the two side by side before anything changes."),
      h("div", searchBox),
      h("div.list", resultList),
    ];
  });
}

/** Render `label` as a link that opens `entity`, at `round` if one is given. */
export const renderEntityLink = (page, entity, label = entity, round = null) =>
  h(
    "a",
    {
      href: `${page.path}/overview?entity=${entity}`,
      onclick: interceptLinkClick(() => openEntityDialog(page, entity, round)),
    },
    label,
  );

/** Render a link to `entity`, and how many of its `size` records are shown. */
export const renderEntityHeading = (page, entity, shownCount, size) => [
  renderEntityLink(page, entity, `Entity ${entity}`),
  h("span.hint", formatShownCount(shownCount, size)),
];
