// The stored records and tables: adding, updating, renaming and erasing.

import { getJson } from "../api.js";
import { renderActionRow, renderCard, renderTable, showToast } from "../components/blocks.js";
import { closeAllDialogs, openFormDialog } from "../components/dialog.js";
import { pickChangedValues, renderCheckbox, renderField, renderTextInput } from "../components/form.js";
import { createLiveView } from "../components/live.js";
import { buildRecordColumns, fetchRecordsByIds, renderSideBySide } from "../components/records.js";
import { h, renderUserText } from "../dom.js";
import { formatPlural } from "../format.js";
import { formatChanges } from "./file_sample.js";
import { createRecordsUpload } from "./records_upload.js";

const SAMPLE_ROW_COUNT = 5;

const renderTableName = ({ name }) => (name === null ? "Unnamed table" : renderUserText(name));

export function renderRecordsCard(page) {
  let tables = [];
  async function renderContent() {
    const { records, columns, state } = page.project;
    const { items } = await getJson(`${page.path}/records`, { limit: SAMPLE_ROW_COUNT });
    const [firstRecords, tablesResponse] = await Promise.all([
      fetchRecordsByIds(
        page,
        items.map(({ id }) => id),
      ),
      getJson(`${page.path}/tables`),
    ]);
    tables = tablesResponse.items;
    return [
      h(
        "p.hint",
        `${formatPlural(records, "record")} with ${formatPlural(columns.length, "column")}.`,
        // A draft has no Duplicates tab.
        state !== "draft" && " To erase a record, search for it under Duplicates and open its entity.",
      ),
      renderTable("The first records", buildRecordColumns(page.project, firstRecords), firstRecords),
      h(
        "ul.action-list",
        tables.map((table) => renderTableRow(page, table)),
      ),
    ];
  }
  const handleAdd = () => openRecordsDialog(page, tables.length === 1 ? tables[0].name : null);
  return renderCard(
    { title: "Records", actions: h("button", { onclick: handleAdd }, "Add records") },
    createLiveView(
      page,
      () => [page.project.records, page.project.round?.number, page.project.upload?.state],
      renderContent,
    ),
  );
}

function renderTableRow(page, table) {
  const renderAction = (label, openAction) =>
    h(
      "button.small",
      { "aria-label": `${label} ${table.name ?? "the unnamed table"}`, onclick: openAction },
      label,
    );
  return renderActionRow(
    renderTableName(table),
    [
      formatPlural(table.records, "record"),
      table.id_column && [" · ids from ", renderUserText(table.id_column)],
      table.clean && " · has no duplicates of its own",
    ],
    renderAction("Update", () => openRecordsDialog(page, table.name)),
    renderAction("Edit", () => openTableDialog(page, table)),
    renderAction("Erase", () => openEraseTableDialog(page, table)),
  );
}

function openRecordsDialog(page, tableName) {
  const { submit, fields } = createRecordsUpload(page, tableName);
  async function submitForm() {
    const { outcome } = await submit();
    // Not awaited, so that the dialog closes and the page shows the progress.
    outcome.then(
      ({ state, changes }) => state === "done" && showToast(`Uploaded: ${formatChanges(changes)}.`),
    );
  }
  openFormDialog(
    { title: "Add or update records", submitLabel: "Upload", wide: true, submit: submitForm },
    h("p", "New rows, a newer export, or another table to link. Answers about unchanged rows still count."),
    fields,
  );
}

function openTableDialog(page, table) {
  const submitForm = (values) =>
    page.sendChange("PATCH", "/tables", { table: table.name, ...pickChangedValues(values, table) });
  openFormDialog(
    { title: renderTableName(table), submitLabel: "Save", submit: submitForm },
    renderField(
      "Name",
      renderTextInput("name", table.name, { required: table.name !== null }),
      "Its records’ ids start with this name.",
    ),
    renderCheckbox("It has no duplicates of its own, so only link it to other tables", {
      name: "clean",
      checked: table.clean,
    }),
  );
}

const ERASE_WARNING =
  "Text and media leave the database, the history and the downloads. This cannot be undone.";

function openEraseTableDialog(page, table) {
  const submitForm = () => page.sendChange("DELETE", `/tables?table=${encodeURIComponent(table.name ?? "")}`);
  openFormDialog(
    {
      title: `Erase ${formatPlural(table.records, "record")}?`,
      submitLabel: "Erase",
      danger: true,
      submit: submitForm,
    },
    h("p", h("strong", renderTableName(table))),
    h("p", ERASE_WARNING),
  );
}

export function openEraseRecordDialog(page, record) {
  async function submitForm() {
    await page.sendChange("DELETE", `/records/${encodeURIComponent(record.id)}`);
    closeAllDialogs();
    showToast("The record is erased.");
  }
  openFormDialog(
    { title: "Erase this record?", submitLabel: "Erase", danger: true, submit: submitForm },
    renderSideBySide([record]),
    h("p", ERASE_WARNING),
  );
}
