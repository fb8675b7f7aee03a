// The preview of a file before its upload: first rows, column types or mapping, skipped lines and changes.

import { renderNotice, renderTable } from "../components/blocks.js";
import { renderSelect, withAriaLabel } from "../components/form.js";
import { h, renderUserText } from "../dom.js";
import { formatCount, formatPlural } from "../format.js";
import { renderColumnTitle, renderColumnType } from "./columns.js";
import { buildColumnOptions } from "./options.js";

const SKIP_REASONS = {
  title: "Title",
  comment: "Comment",
  repeated_header: "Repeated header",
  separator: "Separator",
  total: "Total",
  footer: "Footer",
};

export const formatChanges = (changes) =>
  [
    `${formatCount(changes.new)} new`,
    `${formatCount(changes.changed)} changed`,
    `${formatCount(changes.unchanged)} unchanged`,
    changes.removed > 0 && `${formatCount(changes.removed)} erased`,
  ]
    .filter(Boolean)
    .join(", ");

/**
 * Render `sample`. If there are `projectColumns`, each file column gets a menu that writes to the Map
 * `chosenTargets`.
 */
export function renderSample(sample, projectColumns, chosenTargets) {
  const { records, columns, ids, rows, changes, id_column: idColumn } = sample;
  const isAppend = projectColumns.length > 0;
  const renderSubtitle = (column) =>
    isAppend
      ? renderTargetSelect(column, sample, projectColumns, chosenTargets)
      : renderColumnType(sample.column_types[column]);
  const tableColumns = [
    { title: "id", cell: (rowIndex) => h("span.id", renderUserText(ids[rowIndex])) },
    ...columns.map((column, index) => ({
      title: renderColumnTitle(column, renderSubtitle(column)),
      cell: (rowIndex) => h("div.cell", renderUserText(rows[rowIndex][index])),
    })),
  ];
  return [
    h(
      "p",
      { role: "status" },
      h(
        "strong",
        `The file has ${formatPlural(records, "record")}`,
        isAppend ? `: ${formatChanges(changes)}. ` : ". ",
      ),
      h(
        "span.hint",
        idColumn
          ? ["Ids are in the column ", renderUserText(idColumn), "."]
          : isAppend
            ? "It has no id column, so every row is added as a new record."
            : "It has no id column, so ids are generated.",
      ),
    ),
    changes.removed > 0 &&
      renderNotice(
        "warn",
        `Uploading erases ${formatPlural(changes.removed, "stored record")}. This cannot be undone.`,
      ),
    renderTable("The file’s first rows", tableColumns, d3.range(rows.length)),
    sample.padded_row_count > 0 &&
      h(
        "p.hint",
        `${formatPlural(sample.padded_row_count, "row has", "rows have")} fewer cells than the header. The missing ones are read as blank.`,
      ),
    sample.skipped_count > 0 && renderSkippedLines(sample),
  ];
}

function renderTargetSelect(column, { rename }, projectColumns, chosenTargets) {
  const options = [
    ...(projectColumns.includes(column) ? [] : [{ name: column, title: "A new column" }]),
    ...buildColumnOptions({ columns: projectColumns }),
  ];
  const target = chosenTargets.get(column) ?? (Object.hasOwn(rename, column) ? rename[column] : column);
  const select = withAriaLabel(`Column for ${column}`, renderSelect(null, target, options));
  select.onchange = () => chosenTargets.set(column, select.value);
  return select;
}

function renderSkippedLines({ skipped_rows: skippedRows, skipped_count: skippedCount }) {
  const columns = [
    { title: "Line", cell: (row) => formatCount(row.line) },
    { title: "Read as", cell: (row) => SKIP_REASONS[row.reason] ?? row.reason },
    { title: "Text", cell: (row) => h("div.cell", renderUserText(row.text)) },
  ];
  return [
    h(
      "p.hint",
      `${formatPlural(skippedCount, "line is", "lines are")} skipped. If the header is wrong, give its row above.`,
    ),
    renderTable("Skipped lines", columns, skippedRows),
  ];
}
