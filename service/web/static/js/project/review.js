// The Review tab: the queue, overruled answers, the owner's decisions, and the history of merges and splits.

import { renderCard, renderEmptyState, renderTable, renderTag } from "../components/blocks.js";
import { renderNumberInput } from "../components/form.js";
import { createPagedList } from "../components/live.js";
import { loadRecordNamer } from "../components/records.js";
import { h, joinNodes } from "../dom.js";
import { formatCount } from "../format.js";
import { renderDecisionsCard } from "./decisions.js";
import { openPairDialog, renderEntityLink } from "./details.js";
import { renderReviewQueue } from "./review_queue.js";

export const renderReviewTab = (page) => [
  renderReviewQueue(page),
  createOverruledCard(page),
  h("div.split.even", renderDecisionsCard(page), renderChangesCard(page)),
];

function createOverruledCard(page) {
  async function renderPairs(pairs) {
    const renderName = await loadRecordNamer(
      page,
      pairs.flatMap(({ left, right }) => [left, right]),
    );
    const renderPair = ({ left, right }) => h("div.lines", renderName(left), renderName(right));
    const columns = [
      { title: "Records", cell: renderPair },
      { title: "Answers", cell: ({ yes, no }) => `${yes}\xa0same, ${no}\xa0different` },
      { title: "Result", cell: ({ together }) => renderTag("plain", together ? "Together" : "Apart") },
      {
        numeric: true,
        cell: ({ left, right }) =>
          h("button.small", { onclick: () => openPairDialog(page, { id: left }, { id: right }) }, "Decide"),
      },
    ];
    return renderTable("Overruled answers", columns, pairs, { stacked: true });
  }
  const card = renderCard(
    {
      title: "Overruled answers",
      description: "Other evidence outweighs these answers. Your own decision settles a pair for good.",
    },
    createPagedList(
      page,
      { path: `${page.path}/overruled-answers`, getVersion: () => page.project.round?.number, limit: 10 },
      renderPairs,
    ),
  );
  page.poller.subscribe((project) => (card.hidden = !project.overruled_answers), page.signal);
  return card;
}

function renderChangesCard(page) {
  const roundInput = renderNumberInput(null, null, {
    min: 0,
    max: 1e9,
    placeholder: "0",
    oninput: () => roundInput.validity.valid && list.refresh(),
  });
  const renderEntityLinks = (entities, round) =>
    h(
      "div.cell",
      joinNodes(
        entities.map((entity) =>
          renderEntityLink(page, entity, entity, round === page.project.round?.number ? null : round),
        ),
        ", ",
      ),
    );
  const columns = [
    { title: "Round", cell: (change) => formatCount(change.round) },
    { title: "Change", cell: (change) => (change.kind === "merge" ? "Merged" : "Split") },
    { title: "Before", cell: (change) => renderEntityLinks(change.before, change.round - 1) },
    { title: "After", cell: (change) => renderEntityLinks(change.after, change.round) },
  ];
  const getQuery = () => ({ after_round: roundInput.validity.valid ? Number(roundInput.value) : 0 });
  const list = createPagedList(
    page,
    { path: `${page.path}/entity-changes`, getVersion: () => page.project.round?.number, limit: 8, getQuery },
    (changes) =>
      changes.length ? renderTable("Merges and splits", columns, changes) : renderEmptyState("No changes"),
  );
  return renderCard(
    {
      title: "Merges and splits",
      description: "An entity’s id follows most of its records.",
      actions: h("label.compact-field", "After round", roundInput),
    },
    list,
  );
}
