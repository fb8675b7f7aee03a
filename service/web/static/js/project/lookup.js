// Looking up one incoming record against the entities, without changing anything.

import { ApiError, sendJson } from "../api.js";
import { renderCard, renderEmptyState, renderGroupedTable, renderTag } from "../components/blocks.js";
import { createForm, renderField, renderTextInput } from "../components/form.js";
import { buildRecordColumns, fetchRecordsByIds } from "../components/records.js";
import { h, renderUserText, replaceChildren } from "../dom.js";
import { formatProbability } from "../format.js";
import { renderEntityHeading } from "./details.js";

// The API returns the nearest entities, even if they are unrelated to the record.
const MIN_MATCH_PROBABILITY = 0.01;

export function renderLookupCard(page) {
  const results = h("div.stack", { role: "status" });
  const fields = h("div.fields.compact");
  let columns = [];
  page.poller.subscribe((project) => {
    const usedColumns = project.columns.filter((column) => project.column_types[column] !== "ignore");
    if (JSON.stringify(usedColumns) === JSON.stringify(columns)) return;
    columns = usedColumns;
    replaceChildren(
      fields,
      columns.map((column, index) =>
        renderField(renderUserText(column), renderTextInput(`value:${index}`, "", { maxlength: null })),
      ),
    );
  }, page.signal);

  async function submitForm(values) {
    replaceChildren(results);
    const entries = columns
      .map((column, index) => [column, values[`value:${index}`]])
      .filter(([, value]) => value);
    if (!entries.length) throw new ApiError("Fill in at least one column.", 0);
    const { items } = await sendJson("POST", `${page.path}/match`, { record: Object.fromEntries(entries) });
    const matches = items.filter(({ probability }) => probability >= MIN_MATCH_PROBABILITY);
    const groups = await Promise.all(
      matches.map(async ({ entity, probability, size, records }) => ({
        key: entity,
        heading: [
          renderEntityHeading(page, entity, records.length, size),
          renderTag("plain", `Match probability ${formatProbability(probability)}`),
        ],
        rows: await fetchRecordsByIds(
          page,
          records.map(({ id }) => id),
        ),
      })),
    );
    const shownRecords = groups.flatMap(({ rows }) => rows);
    replaceChildren(
      results,
      groups.length
        ? renderGroupedTable("Matches", buildRecordColumns(page.project, shownRecords), groups)
        : renderEmptyState("No match", "No stored entity resembles this record."),
    );
  }

  return renderCard(
    { title: "Look up a record", description: "Check whether it is already in the data. Nothing is stored." },
    createForm(submitForm, fields, h("div.actions.end", h("button", "Look up"))),
    results,
  );
}
