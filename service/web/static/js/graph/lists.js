// The lists next to the graph: entities, answers and queued questions at the displayed round.

import { renderDownloadLink, renderEmptyState } from "../components/blocks.js";
import { createPagedList } from "../components/live.js";
import { renderMarkedText } from "../components/records.js";
import { h, patchChildren, renderUserText, replaceChildren } from "../dom.js";
import { formatCount, formatPlural } from "../format.js";
import { renderVerdict } from "../project/evidence.js";

const QUESTION_REASONS = {
  merge: "May match",
  separate: "May match",
  split: "May differ",
  connect: "May differ",
  unseparated: "Not compared",
  sample: "Spot check",
  random: "Random",
  audit: "Audit",
};

/**
 * `view` has getQuery() and getVersion(); `handlers` has entity(entity), pair(pair) and highlight(numbers).
 */
export function createSideLists(page, view, handlers) {
  function renderItem(key, numbers, onclick, ...content) {
    const [highlightItem, clearHighlight] = [() => handlers.highlight(numbers), () => handlers.highlight([])];
    const handleFocus = ({ target }) => target.matches(":focus-visible") && highlightItem();
    return h(
      "li",
      { "data-key": key },
      h(
        "button",
        {
          onclick,
          onpointerenter: highlightItem,
          onpointerleave: clearHighlight,
          onfocus: handleFocus,
          onblur: clearHighlight,
        },
        content,
      ),
    );
  }
  function renderPairItem(key, { left, right }, ...aside) {
    const openPair = () => handlers.pair({ left, right });
    return renderItem(
      key,
      [left.number, right.number],
      openPair,
      h("span.lines", renderUserText(left.label), renderUserText(right.label)),
      h("span.lines.aside", aside),
    );
  }

  const kinds = {
    entities: {
      title: "Entities",
      emptyText: "No entities to show",
      renderDownload: ({ round }) =>
        renderDownloadLink("Download entities", `${page.path}/clusters.csv`, { round }),
      renderRow: ({ entity, size, first, match }, terms) =>
        renderItem(
          entity,
          [first.number],
          () => handlers.entity({ entity }),
          h("span.lines", renderMarkedText((match ?? first).label, terms)),
          h("span.size", formatCount(size), h("span.visually-hidden", " records")),
        ),
    },
    answers: {
      title: "Answers",
      emptyText: "No answers to show",
      renderDownload: () => renderDownloadLink("Download all answers", `${page.path}/answers.csv`),
      renderRow: (answer) =>
        renderPairItem(answer.number, answer, renderVerdict(answer.same), renderUserText(answer.worker)),
    },
    questions: {
      title: "Questions",
      emptyText: "No questions are waiting",
      renderDownload: ({ round }) =>
        renderDownloadLink("Download questions", `${page.path}/questions.csv`, { round }),
      renderRow: (question) =>
        renderPairItem(
          `${question.left.number} ${question.right.number}`,
          question,
          h("span", formatPlural(question.wanted, "answer")),
          h("span", QUESTION_REASONS[question.reason] ?? "Uncertain"),
        ),
    },
  };

  const [switcher, body, footer] = [
    h("div.segments", { role: "group", "aria-label": "Lists" }),
    h("div.list"),
    h("footer"),
  ];
  let selectedKind, abortController, list;

  function selectKind(name) {
    selectedKind = name;
    abortController?.abort();
    abortController = new AbortController();
    const { renderRow, emptyText } = kinds[name];
    const scope = { poller: page.poller, signal: AbortSignal.any([abortController.signal, page.signal]) };
    list = createPagedList(
      scope,
      { path: `${page.path}/graph/${name}`, limit: 50, ...view },
      (items, { terms }) =>
        items.length
          ? h(
              "ul",
              items.map((item) => renderRow(item, terms)),
            )
          : renderEmptyState(emptyText),
    );
    replaceChildren(body, list);
    patchChildren(
      switcher,
      Object.entries(kinds).map(([kind, { title }]) =>
        h("button", { "aria-pressed": kind === name, onclick: () => selectKind(kind) }, title),
      ),
    );
    element.refresh();
  }

  const element = h("div.lists", switcher, body, footer);
  element.refresh = () => {
    patchChildren(footer, kinds[selectedKind].renderDownload(view.getQuery()));
    list.refresh();
  };
  selectKind("entities");
  return element;
}
