// The evidence for one pair of records: field similarities and answers.

import { renderMeter, renderTag } from "../components/blocks.js";
import { loadRecordNamer } from "../components/records.js";
import { h, renderUserText } from "../dom.js";
import { formatPercent, formatPlural, formatProbability } from "../format.js";

const VERDICTS = { true: ["good", "Same"], false: ["bad", "Different"], null: ["plain", "Can’t tell"] };
const MAX_LISTED_LINKS = 30;
const MIN_HIGH_CONFIDENCE = 0.9;

export const renderVerdict = (same) => renderTag(...VERDICTS[same]);

export function formatMatchProbability({ binding, probability }) {
  if (binding !== null) return binding ? "The same, by your decision" : "Different, by your decision";
  if (probability === null) return "No estimate";
  return `Match probability ${formatProbability(probability)}`;
}

export function renderEvidence({ fields, answers }) {
  const similarityRows = Object.entries(fields).map(([name, similarity]) =>
    h("li", renderUserText(name), renderMeter(similarity), h("span", formatPercent(similarity))),
  );
  const answerRows = answers.map(({ name, same, counted, reason }) =>
    h(
      "li",
      h(
        "span",
        renderUserText(name),
        !counted && " (left out)",
        reason && h("q.hint", renderUserText(reason)),
      ),
      renderVerdict(same),
    ),
  );
  return h(
    "div.evidence",
    h(
      "div",
      h("h4", "How alike the fields are"),
      similarityRows.length ? h("ul.agreement", similarityRows) : h("p.hint", "No field is filled in both."),
    ),
    h(
      "div",
      h("h4", "Who said what"),
      answerRows.length ? h("ul.answer-list", answerRows) : h("p.hint", "Nobody has answered this pair."),
    ),
  );
}

/** Render `links` as expandable rows. `weakest` is tagged and initially expanded. */
export async function renderLinkList(page, title, links, weakest) {
  const listedLinks = links.slice(0, MAX_LISTED_LINKS);
  const renderName = await loadRecordNamer(
    page,
    listedLinks.flatMap(({ left, right }) => [left, right]),
  );
  const renderRow = (link) => {
    const isWeakest = link.left === weakest?.left && link.right === weakest?.right;
    return h(
      "details",
      { open: isWeakest },
      h(
        "summary",
        h("span.pair-names", renderName(link.left), " ↔ ", renderName(link.right)),
        isWeakest && renderTag("warn", "Weakest link"),
        h("span.hint", `${formatMatchProbability(link)} · ${formatPlural(link.answers.length, "answer")}`),
      ),
      renderEvidence(link),
    );
  };
  const truncationNote =
    links.length > MAX_LISTED_LINKS && h("p.hint", `The first ${MAX_LISTED_LINKS} are shown.`);
  return (
    links.length > 0 &&
    h("section.stack.tight", h("h3", title), h("div.links", listedLinks.map(renderRow)), truncationNote)
  );
}

export const renderConfidence = (confidence) =>
  confidence != null &&
  renderTag(
    confidence < MIN_HIGH_CONFIDENCE ? "warn" : "good",
    `Confidence ${formatProbability(confidence)}`,
  );
