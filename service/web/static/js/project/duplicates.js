// The Duplicates tab: a summary of the result, the next actions, and the entities with several records.

import { getJson } from "../api.js";
import { asksQuestions, getCrowdTraits, isTeamProject } from "../choices.js";
import { renderCard, renderEmptyState, renderGroupedTable, renderLoading } from "../components/blocks.js";
import { renderSearchBox } from "../components/form.js";
import { createLiveView, createPagedList } from "../components/live.js";
import { buildRecordColumns } from "../components/records.js";
import { h, patchChildren } from "../dom.js";
import { formatCount, formatEntityCount, formatPlural } from "../format.js";
import { renderColumnTitle, renderColumnType } from "./columns.js";
import { answerAsOwner, invitePeople, renderTabLink } from "./controls.js";
import { renderEntityHeading } from "./details.js";
import { openDownloadsDialog } from "./downloads.js";
import { renderConfidence } from "./evidence.js";
import { openModelDialog } from "./model.js";

const ENTITIES_PER_PAGE = 15;

export const renderDuplicatesTab = (page) => [
  h("section.card.stack", { "aria-label": "Summary" }, createSummary(page), createNextActions(page)),
  renderDuplicatesCard(page),
];

/** While answers keep arriving the result is never up to date, so the latest one is shown instead. */
const isAwaitingResult = (project) =>
  !project.up_to_date &&
  !project.engine_suspended &&
  !(project.state === "running" && asksQuestions(project));

const createSummary = (page) =>
  createLiveView(
    page,
    () => [page.project.round?.number, page.project.records, page.project.up_to_date],
    async () => {
      const { round, records } = page.project;
      if (!round || isAwaitingResult(page.project))
        return h(
          "div",
          h("h2.big", round ? "Updating the duplicates…" : "Looking for duplicates…"),
          h("p", `Comparing ${formatPlural(records, "record")}.`),
        );
      const { total: uncertainCount } = await getJson(`${page.path}/review`, { limit: 1 });
      const duplicateCount = Math.max(0, records - round.entities);
      return h(
        "div",
        h(
          "h2.big",
          duplicateCount ? `${formatPlural(duplicateCount, "duplicate")} found` : "No duplicates found",
        ),
        h(
          "p",
          `${formatPlural(records, "record")} in ${formatEntityCount(round.entities)}. `,
          uncertainCount > 0 &&
            renderTabLink(
              page,
              "review",
              uncertainCount > 1
                ? `Review the ${formatCount(uncertainCount)} least certain`
                : "Review the uncertain one",
            ),
        ),
      );
    },
  );

function createNextActions(page) {
  const renderAction = (title, description, onclick) =>
    h("button.next-action", { "data-key": title, onclick }, h("strong", title), h("span.hint", description));

  const element = h("div.next-actions");
  page.poller.subscribe((project) => {
    const traits = getCrowdTraits(project);
    patchChildren(
      element,
      project.round && [
        renderAction("Download", "Every record with its entity, or merged rows.", () =>
          openDownloadsDialog(page),
        ),
        renderAction(
          "Answer some myself",
          "The most useful pairs first. Each answer improves the rest.",
          () => answerAsOwner(page),
        ),
        !traits.asks_people &&
          renderAction("Ask a model", "A language model answers. You see the cost first.", () =>
            openModelDialog(page),
          ),
        (!traits.asks_people || isTeamProject(project)) &&
          renderAction("Invite people", "Colleagues by personal link, or a paid crowd.", () =>
            invitePeople(page),
          ),
      ],
    );
  }, page.signal);
  return element;
}

function renderDuplicatesCard(page) {
  let searchText = "";
  async function renderEntities(entities, { terms }) {
    if (!page.project.round) return renderLoading();
    if (!entities.length)
      return searchText
        ? renderEmptyState("No record matches")
        : renderEmptyState(
            "Every record stands alone",
            "If you expected duplicates, check the column types, or answer some pairs.",
          );
    const getShownNumbers = ({ records, match }) => [
      ...new Set([match, ...records].filter(Boolean).map(({ number }) => number)),
    ];
    const { items } = await getJson(`${page.path}/graph/records`, {
      numbers: entities.flatMap(getShownNumbers).join(),
    });
    const recordsByNumber = d3.index(items, (record) => record.number);
    const groups = entities.map((item) => {
      const rows = getShownNumbers(item)
        .map((number) => recordsByNumber.get(number))
        .filter(Boolean);

      return {
        key: item.entity,
        rows,
        heading: [
          renderEntityHeading(page, item.entity, rows.length, item.size),
          renderConfidence(item.confidence),
        ],
      };
    });
    const renderTitle = (name) => renderColumnTitle(name, renderColumnType(page.project.column_types[name]));
    const columns = buildRecordColumns(page.project, items, { terms, renderTitle });
    return h("div.long-table", renderGroupedTable("Duplicates", columns, groups));
  }
  const list = createPagedList(
    page,
    {
      path: `${page.path}/graph/entities`,
      getVersion: () => [page.project.round?.number, page.project.column_types],
      // A search also finds records that have no duplicate.
      getQuery: () => (searchText ? { q: searchText } : { min_size: 2 }),
      limit: ENTITIES_PER_PAGE,
    },
    renderEntities,
  );
  const searchBox = renderSearchBox((text) => {
    searchText = text;
    list.refresh();
  });
  return renderCard(
    {
      title: "Matching records",
      description: [
        "Largest entities first. ",
        renderTabLink(page, "columns", "Change column types and rules"),
      ],
      actions: searchBox,
    },
    list,
  );
}
