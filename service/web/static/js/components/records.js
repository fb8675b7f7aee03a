// Rendering of records, including their images, video and audio.

import { getJson } from "../api.js";
import { h, renderUserText } from "../dom.js";

const NON_IDENTIFYING_TYPES = ["category", "ignore"];

/** Render `text` with each occurrence of one of `terms` marked, ignoring case. */
export function renderMarkedText(text, terms = []) {
  if (!terms.length) return renderUserText(text);
  const alternatives = d3
    .sort(terms, (term) => -term.length)
    .map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const parts = text.split(new RegExp(`(${alternatives.join("|")})`, "iu"));
  return renderUserText(parts.map((part, index) => (index % 2 ? h("mark", part) : part)));
}

const getCellText = (record, index) => record.fields[index]?.[1] ?? "";

function renderCell(record, value, terms) {
  if (!Object.hasOwn(record.media, value))
    return value ? renderMarkedText(value, terms) : h("span.blank", "–");
  const { kind, url } = record.media[value];
  return kind === "image"
    ? h("img.media", { src: url, alt: value, loading: "lazy", referrerpolicy: "no-referrer" })
    : h(`${kind}.media`, { src: url, controls: true, preload: "metadata", "aria-label": value });
}

/** Render `records` as columns, one field per row. Fields that are blank in all records are omitted. */
export function renderSideBySide(records, maxRows = Infinity) {
  const rows = records[0].fields
    .map(([name], index) => ({ name, values: records.map((record) => getCellText(record, index)) }))
    .filter(({ values }) => values.some(Boolean));
  return h(
    "table.side-by-side",
    h(
      "thead",
      h(
        "tr",
        h("th", { scope: "row" }, "id"),
        records.map((record) => h("th", { scope: "col" }, renderUserText(record.id))),
      ),
    ),
    h(
      "tbody",
      rows.slice(0, maxRows).map(({ name, values }) =>
        h(
          "tr",
          h("th", { scope: "row" }, renderUserText(name)),
          values.map((value, recordIndex) => h("td", renderCell(records[recordIndex], value))),
        ),
      ),
    ),
  );
}

/**
 * Return { name, index } for the columns of `project` that some of `records` fill. Leading columns that
 * identify nothing, such as a source file's name, move to the end, so that a narrow screen shows the others.
 */
function listFilledColumns({ columns, column_types: columnTypes }, records) {
  const filledColumns = columns
    .map((name, index) => ({ name, index }))
    .filter(({ index }) => records.some((record) => getCellText(record, index)));
  const startIndex = Math.max(
    0,
    filledColumns.findIndex(({ name }) => !NON_IDENTIFYING_TYPES.includes(columnTypes[name])),
  );
  return [...filledColumns.slice(startIndex), ...filledColumns.slice(0, startIndex)];
}

/**
 * Return `renderTable` columns that show one of `records` per row, with the search `terms` marked.
 * `renderTitle(name)` renders a header. Cells for which `isHighlighted(record, { name, index })` holds are highlighted.
 */
export function buildRecordColumns(
  project,
  records,
  { terms, renderTitle = renderUserText, isHighlighted = () => false } = {},
) {
  function buildColumn(column) {
    function renderRecordCell(record) {
      const content = h("div.cell", renderCell(record, getCellText(record, column.index), terms));
      return isHighlighted(record, column) ? h("mark.conflict", content) : content;
    }
    return { title: renderTitle(column.name), cell: renderRecordCell };
  }
  return [
    { title: "id", cell: (record) => h("span.id", renderMarkedText(record.id, terms)) },
    ...listFilledColumns(project, records).map(buildColumn),
  ];
}

/**
 * Return `buildRecordColumns`, highlighting each filled cell of `suspects` that no `references` record has.
 * Ignored columns, letter case and spaces make no difference, nor does punctuation outside a quantity.
 */
export function buildComparisonColumns(project, references, suspects) {
  function hasConflict(record, { name, index }) {
    const type = project.column_types[name];
    if (!suspects.includes(record) || type === "ignore") return false;
    const ignoredCharacters = type === "quantity" ? /\s/gu : /[\s\p{P}]/gu;
    const [value, ...referenceValues] = [record, ...references].map((row) =>
      getCellText(row, index).toLowerCase().replace(ignoredCharacters, ""),
    );
    return value !== "" && referenceValues.some(Boolean) && !referenceValues.includes(value);
  }
  return buildRecordColumns(project, [...references, ...suspects], { isHighlighted: hasConflict });
}

/**
 * Fetch the records with these `ids`, with their media, in the order of `ids`. Erased records are omitted.
 */
export async function fetchRecordsByIds(page, ids) {
  if (!ids.length) return [];
  const { items } = await getJson(`${page.path}/graph/records`, { ids: JSON.stringify(ids) });
  const recordsById = d3.index(items, (record) => record.id);
  return ids.map((id) => recordsById.get(id)).filter(Boolean);
}

/** Fetch the records with these `ids`, and return a function that renders one's label and id, given its id. */
export async function loadRecordNamer(page, ids) {
  const records = await fetchRecordsByIds(page, [...new Set(ids)]);
  const labelsById = new Map(records.map(({ id, label }) => [id, label]));
  return (id) => renderRecordName(id, labelsById.get(id));
}

const renderRecordName = (id, label) =>
  h(
    "span.record-name",
    label && label !== id && [renderUserText(label), " "],
    h("span.id", renderUserText(id)),
  );
