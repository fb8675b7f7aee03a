// Stateless presentational components.

import { buildApiUrl } from "../api.js";
import { h } from "../dom.js";
import { renderIcon } from "./icons.js";

export const renderCard = ({ title, description, actions }, ...content) =>
  h(
    "section.card.stack",
    h(
      "header.heading",
      h("div", h("h2", title), description && h("p.hint", description)),
      actions && h("div.actions", actions),
    ),
    content,
  );

export const renderEmptyState = (title, description, ...actions) =>
  h(
    "div.empty",
    h("strong", title),
    description && h("p", description),
    actions.length > 0 && h("div.actions", actions),
  );

export const renderLoading = () =>
  h("div.loading", { "data-key": "loading", role: "img", "aria-label": "Loading" }, h("i"), h("i"), h("i"));

/** `tone` is "good", "warn", "bad" or "plain". */
export const renderNotice = (tone, text, ...actions) =>
  h(
    `div.notice.${tone}`,
    renderIcon(tone === "good" ? "check" : "alert"),
    h("p", text),
    h("div.actions", actions),
  );

export const renderTag = (tone, text) => h(`span.tag.${tone}`, text);

export const renderActionRow = (title, description, ...actions) =>
  h("li", h("div", h("strong", title), h("div.hint", description)), h("div.actions.end", actions));

export const renderIconButton = (name, label, onclick) =>
  h("button.square", { type: "button", "aria-label": label, title: label, onclick }, renderIcon(name));

export const renderDownloadLink = (label, path, query) =>
  h("a.button", { href: buildApiUrl(path, query), download: true }, renderIcon("download"), label);

/** Render [term, value] `rows` as a description list. Falsy rows are skipped. */
export const renderFacts = (...rows) =>
  h(
    "dl.facts",
    rows.filter(Boolean).map(([term, value]) => h("div", h("dt", term), h("dd", value))),
  );

/**
 * Render one or two `fractions` as a bar. It is aria-hidden, so callers must also show the values as text.
 */
export const renderMeter = (...fractions) =>
  h(
    "div.meter",
    { "aria-hidden": true },
    fractions.map((fraction) => h("i", { style: { width: `${100 * (fraction || 0)}%` } })),
  );

/**
 * Each column is { title, cell(row), numeric, label }. With `stacked`, a narrow screen shows each row as a
 * block, and each cell under its column's `label`, which defaults to the title.
 */
export const renderTable = (label, columns, rows, options) =>
  renderGroupedTable(label, columns, [{ rows }], options);

/** Like `renderTable`, with a <tbody> for each of `groups`: { key, heading, rows }. */
export function renderGroupedTable(label, columns, groups, { getRowKey = () => null, stacked = false } = {}) {
  const getCellClass = (column) => column.numeric && "numeric";
  const headerCells = columns.map((column) =>
    h(
      "th",
      { scope: "col", class: getCellClass(column) },
      column.title ?? h("span.visually-hidden", "Actions"),
    ),
  );
  const renderRow = (row) =>
    h(
      "tr",
      { "data-key": getRowKey(row) },
      columns.map((column) =>
        h(
          "td",
          { class: getCellClass(column), "data-label": stacked && (column.label ?? column.title) },
          column.cell(row),
        ),
      ),
    );
  const renderGroup = ({ key, heading, rows }) =>
    h(
      "tbody",
      { "data-key": key },
      heading &&
        h("tr", h("th", { scope: "rowgroup", colspan: columns.length }, h("div.title-row", heading))),
      rows.map(renderRow),
    );
  return h(
    "div.table-scroll",
    { class: stacked && "stacked", tabindex: 0, role: "group", "aria-label": label },
    h("table", h("thead", h("tr", headerCells)), groups.map(renderGroup)),
  );
}

const FORMAT_TITLES = { csv: "CSV", xlsx: "Excel" };

/**
 * Render a download link for `path` with each of `extensions`. `label` names the content for screen readers.
 */
export const renderFormatLinks = (label, path, extensions = ["csv", "xlsx"]) =>
  extensions.map((extension) =>
    h(
      "a.button.small",
      {
        href: buildApiUrl(`${path}.${extension}`),
        download: true,
        "aria-label": `${label} as ${FORMAT_TITLES[extension]}`,
      },
      renderIcon("download"),
      FORMAT_TITLES[extension],
    ),
  );

const TOAST_DURATION_MS = 8000;

export function showToast(text) {
  // A popover, so that it is drawn above an open dialog.
  const toast = h("p", { popover: "manual" }, text);
  document.getElementById("toasts").replaceChildren(toast);
  toast.showPopover();
  setTimeout(() => toast.remove(), TOAST_DURATION_MS);
}
