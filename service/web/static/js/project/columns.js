// Column types and matching rules: a set-up step and a tab.

import { getJson } from "../api.js";
import { CHOICES, describeColumnType } from "../choices.js";
import { renderCard, renderTable, renderTag, showToast } from "../components/blocks.js";
import { renderSelect, withAriaLabel } from "../components/form.js";
import { createAsyncView } from "../components/live.js";
import { h, joinNodes, renderUserText } from "../dom.js";
import { createOptionsForm } from "./options_form.js";

const EXAMPLE_RECORD_COUNT = 30;
const EXAMPLE_VALUE_COUNT = 3;

export const renderColumnType = (type) => type && renderTag("plain", describeColumnType(type).title);

export const renderColumnTitle = (name, subtitle) =>
  h("div.column-title", { "data-key": name }, renderUserText(name), subtitle);

export const renderColumnsTab = (page) =>
  renderColumnsCard(
    page,
    { onSaved: () => showToast("Saved. The result is being updated.") },
    h("div.actions.end", h("button.primary", "Save")),
  );

/** `formOptions` and `footer` go to `createOptionsForm`. */
export function renderColumnsCard(page, formOptions, footer) {
  const content = createAsyncView(async () => {
    const { items } = await getJson(`${page.path}/records`, { limit: EXAMPLE_RECORD_COUNT });
    const renderFields = (project) => renderColumnsTable(project, items);
    return createOptionsForm(
      page,
      { renderFields, buildOptions: buildColumnSettings, ...formOptions },
      footer,
    );
  });
  return renderCard(
    {
      title: "Columns",
      description:
        "A column’s type decides how its values are compared. Ignore columns that say nothing about identity. Rules do not apply to blank cells.",
    },
    content,
  );
}

function buildColumnSettings(values, project) {
  const overrides = project.columns
    .map((column) => [column, values[`type:${column}`]])
    .filter(([, type]) => type);
  return {
    columns: Object.fromEntries(overrides),
    must_match: values.must_match,
    cannot_differ: values.cannot_differ,
  };
}

function renderColumnsTable(project, exampleRecords) {
  function renderExamples(column) {
    const values = new Set(exampleRecords.map(({ fields }) => fields[column]).filter(Boolean));
    return h("div.examples", joinNodes([...values].slice(0, EXAMPLE_VALUE_COUNT).map(renderUserText), " · "));
  }
  function renderTypeSelect(column) {
    const isOverridden = Object.hasOwn(project.column_overrides, column);
    const type = project.column_types[column];
    const automaticOption = {
      name: "",
      title: isOverridden ? "Detect automatically" : `${describeColumnType(type).title} (detected)`,
    };
    return withAriaLabel(
      `Type of ${column}`,
      renderSelect(`type:${column}`, isOverridden ? type : "", [
        automaticOption,
        ...CHOICES.columnTypes.map(describeColumnType),
      ]),
    );
  }
  const buildRuleColumn = (name, title, description) => ({
    title: h("div.column-title", title, h("span.hint", description)),
    label: description,
    cell: (column) =>
      h("input", {
        type: "checkbox",
        name,
        value: column,
        checked: project[name].includes(column),
        "aria-label": `${description}: ${column}`,
      }),
  });
  const tableColumns = [
    { title: "Column", cell: (column) => h("strong.row-name", renderUserText(column)) },
    { title: "Examples", cell: renderExamples },
    { title: "Type", cell: renderTypeSelect },
    buildRuleColumn("must_match", "Must match", "Equal values always match"),
    buildRuleColumn("cannot_differ", "Cannot differ", "Different values never match"),
  ];
  return h("div.columns-table", renderTable("Columns", tableColumns, project.columns, { stacked: true }));
}
