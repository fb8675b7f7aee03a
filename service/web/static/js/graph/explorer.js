// The graph explorer: canvas, search, toggles, round slider and side lists, all showing the same round.

import { getJson } from "../api.js";
import { renderEmptyState, renderLoading } from "../components/blocks.js";
import { renderCheckbox, renderSearchBox } from "../components/form.js";
import { watchResource } from "../components/live.js";
import { h, patchChildren } from "../dom.js";
import { formatCount } from "../format.js";
import { openEntityDialog, openPairDialog } from "../project/details.js";
import { createGraphCanvas } from "./canvas.js";
import { createSideLists } from "./lists.js";
import { createRoundSlider } from "./slider.js";
import { createTooltip } from "./tooltip.js";

/** `onRoundChange` receives the displayed round, or null when it is the latest. */
export function createExplorer(page, onRoundChange) {
  const toggles = { grouped: true, questions: true };
  let graph;
  let [searchText, drawnSelectionKey] = ["", null];
  // Record numbers that pin a large project's subgraph, so that it stays the same across rounds.
  let anchors = null;
  let selectionVersion = 0;

  const roundSlider = createRoundSlider(page, refreshAll);
  const view = {
    getQuery: () => ({ round: roundSlider.round, q: searchText }),
    getVersion() {
      const { round, total_answers: answerCount, queued_questions: questionCount } = page.project;
      return roundSlider.round ?? [round?.number, answerCount, questionCount];
    },
  };
  const tooltip = createTooltip(page);
  const dialogHandlers = {
    entity: ({ entity }) => openEntityDialog(page, entity, roundSlider.round),
    pair: ({ left, right }) => openPairDialog(page, left, right),
  };
  const canvas = createGraphCanvas({ ...dialogHandlers, hover: tooltip.show, leave: tooltip.hide });
  const sideLists = createSideLists(page, view, { ...dialogHandlers, highlight: canvas.highlight });
  const [overlay, legend] = [h("div.overlay", renderLoading()), h("div.legend")];

  const refreshGraph = watchResource(page, {
    getVersion: () => [view.getVersion(), view.getQuery(), selectionVersion],
    async load() {
      const [query, selectionKey] = [view.getQuery(), `${selectionVersion} ${searchText}`];
      const resetLayout = selectionKey !== drawnSelectionKey;
      graph = await getJson(`${page.path}/graph`, {
        ...query,
        anchors: resetLayout || query.q ? null : anchors.join(),
      });
      [anchors, drawnSelectionKey] = [graph.anchors, selectionKey];
      canvas.show(graph, { ...toggles, resetLayout });
      roundSlider.setCaption(graph.round);
      onRoundChange(query.round === null ? null : graph.round);
      patchChildren(overlay, !graph.entities.length && renderEmptyGraph(graph));
      patchChildren(
        legend,
        renderLegend(graph),
        !graph.whole && graph.entities.length > 0 && renderScopeNote(query.q),
      );
    },
    onError: (reason) =>
      graph || patchChildren(overlay, renderEmptyState("The graph could not be loaded", reason)),
  });

  function refreshAll() {
    sideLists.refresh();
    return refreshGraph();
  }

  function applySearch(text) {
    searchText = text;
    refreshAll();
  }

  function renderToggle(name, label) {
    function handleChange({ target }) {
      toggles[name] = target.checked;
      if (graph) canvas.show(graph, toggles);
    }
    return renderCheckbox(label, { checked: true, onchange: handleChange });
  }

  function renderScopeNote(isSearch) {
    const drawnCount = formatCount(d3.sum(graph.entities, (entity) => entity.records.length));
    if (isSearch)
      return h(
        "span.scope",
        `${drawnCount} of ${formatCount(page.project.records)} records, around ${graph.anchors.length < 200 ? "the" : "the first 200"} matches`,
      );
    function handleClick() {
      selectionVersion += 1;
      refreshGraph();
    }
    return h(
      "span.scope",
      `${drawnCount} of ${formatCount(page.project.records)} records: those in doubt or asked about. `,
      h("button.link", { onclick: handleClick }, "Choose again"),
    );
  }

  return h(
    "section.card.explorer",
    { "aria-label": "Graph" },
    h(
      "div.stage",
      h(
        "div.toolbar",
        renderSearchBox(applySearch),
        renderToggle("grouped", "Group by entity"),
        renderToggle("questions", "Next questions"),
      ),
      h("div.scene", canvas, overlay),
      legend,
      roundSlider,
    ),
    sideLists,
    tooltip,
  );
}

const renderEmptyGraph = ({ round }) =>
  round
    ? renderEmptyState(
        "No record matches",
        "Search by words from a record, a record’s id, or an entity’s id.",
      )
    : renderEmptyState(
        "Reading the records",
        "The first entities appear as soon as likely matches have been found.",
      );

function renderLegend({ entities }) {
  const hasTruth = entities.some(({ records }) => records.some((record) => record.truth !== null));
  const renderLegendItem = (kind, label) => h("span", h(`i.key.${kind}`), label);
  return [
    hasTruth
      ? renderLegendItem("truth", "Record, coloured by true entity")
      : renderLegendItem("record", "Record"),
    renderLegendItem("answered", "Answered same"),
    renderLegendItem("asked", "Asked next"),
  ];
}
