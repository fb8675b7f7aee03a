// Downloads of the result and of other project data.

import { downloadFile } from "../api.js";
import { renderActionRow, renderCard, renderFormatLinks } from "../components/blocks.js";
import { openDialog, openFormDialog } from "../components/dialog.js";
import { readFormValues, renderCheckbox, renderField, renderSelect } from "../components/form.js";
import { renderIcon } from "../components/icons.js";
import { h, renderUserText } from "../dom.js";
import { reportFailure } from "./controls.js";
import { buildColumnOptions } from "./options.js";

const DATE_ORDERS = [
  { name: "newest", title: "Year first, or in words" },
  { name: "newest-dmy", title: "Day first" },
  { name: "newest-mdy", title: "Month first" },
];

const FILE_FORMATS = [
  { name: "csv", title: "CSV" },
  { name: "xlsx", title: "Excel" },
];
const CONFIDENCE_LEVELS = [
  { name: "", title: "Every match" },
  { name: "0.9", title: "90% confidence or more" },
  { name: "0.99", title: "99% confidence or more" },
];

const renderExportFields = () =>
  h(
    "div.fields",
    renderField(
      "Matches to include",
      renderSelect("min_confidence", "", CONFIDENCE_LEVELS),
      "Less certain records stay separate.",
    ),
    renderField("Format", renderSelect("format", "csv", FILE_FORMATS)),
  );

function openResultDownloadDialog(page) {
  const submitForm = ({ format, ...query }) => downloadFile(`${page.path}/clusters.${format}`, query);
  openFormDialog(
    { title: "Every record with its entity", submitLabel: "Download", submit: submitForm },
    h("p", "Records with the same entity id are duplicates of each other."),
    renderExportFields(),
    renderCheckbox("Add a column with each record’s confidence", { name: "confidence" }),
  );
}

/** The chosen rules are kept in localStorage, per project. */
function openMergedDownloadDialog(page) {
  const { project } = page;
  const storageKey = `merge-rules:${project.id}`;
  const saved = JSON.parse(localStorage.getItem(storageKey)) ?? { rules: [] };
  const savedRules = new Map(saved.rules);
  const ruleOptions = [
    { name: "common", title: "Most common" },
    { name: "longest", title: "Longest" },
    { name: "newest", title: "Newest" },
    ...Object.keys(project.tables).map((name) => ({ name: `table:${name}`, title: `From ${name}` })),
  ];
  const ruleSelects = project.columns.map((column) =>
    renderSelect(null, savedRules.get(column), ruleOptions),
  );
  // No default: the first column of dates is often a birth date, not the time of the last change.
  const dateSelect = renderSelect("date", saved.date, [
    { name: "", title: "Choose a column" },
    ...buildColumnOptions(project),
  ]);
  const dateFields = h(
    "div.fields",
    { onchange: handleRuleChange },
    renderField("Newest by the date in", dateSelect),
    renderField("Dates are written", renderSelect("order", saved.order, DATE_ORDERS)),
  );

  function toggleDateFields() {
    dateSelect.required = ruleSelects.some((select) => select.value === "newest");
    dateFields.hidden = !dateSelect.required;
  }

  const readRules = () =>
    ruleSelects
      .map(({ value }, index) => [project.columns[index], value])
      .filter(([, rule]) => rule !== "common");

  function handleRuleChange() {
    toggleDateFields();
    localStorage.setItem(storageKey, JSON.stringify({ rules: readRules(), ...readFormValues(dateFields) }));
  }

  function submitForm({ date, order, format, min_confidence }) {
    const apiRules = readRules().map(([column, rule]) => [
      column,
      rule === "newest" ? `${order}:${date}` : rule,
    ]);
    return downloadFile(`${page.path}/merged.${format}`, {
      min_confidence,
      rules: JSON.stringify(Object.fromEntries(apiRules)),
    });
  }

  toggleDateFields();
  openFormDialog(
    { title: "One row for each entity", submitLabel: "Download", submit: submitForm },
    h("p", "Choose which value to keep in each column. Every row lists the ids that it came from."),
    h(
      "div.fields",
      { onchange: handleRuleChange },
      ruleSelects.map((select, index) => renderField(renderUserText(project.columns[index]), select)),
    ),
    dateFields,
    h("hr"),
    renderExportFields(),
  );
}

function renderResultRows(page) {
  const renderDialogButton = (label, openOptions) =>
    h(
      "button.small",
      { "aria-label": label, onclick: () => openOptions(page) },
      renderIcon("download"),
      "Download…",
    );
  return [
    renderActionRow(
      "Every record",
      "Your rows, each with the id of its entity.",
      renderDialogButton("Download every record", openResultDownloadDialog),
    ),
    renderActionRow(
      "Merged rows",
      "One row for each entity, without the duplicates.",
      renderDialogButton("Download merged rows", openMergedDownloadDialog),
    ),
  ];
}

export const openDownloadsDialog = (page) =>
  openDialog("Download", () => h("ul.action-list", renderResultRows(page)));

export function renderDownloadsCard(page) {
  const matcherButton = h(
    "button.small",
    { "aria-label": "Download matcher", onclick: () => reportFailure(downloadFile(`${page.path}/matcher`)) },
    renderIcon("download"),
    "Download",
  );
  return renderCard(
    { title: "Downloads" },
    h(
      "ul.action-list",
      renderResultRows(page),
      renderActionRow(
        "Answers",
        "Who said what about each pair.",
        renderFormatLinks("Answers", `${page.path}/answers`),
      ),
      renderActionRow(
        "Next questions",
        "The pairs that are waiting.",
        renderFormatLinks("Next questions", `${page.path}/questions`),
      ),
      renderActionRow(
        "Matcher",
        "What was learned, for use on another file. It holds no record text.",
        matcherButton,
      ),
    ),
  );
}
