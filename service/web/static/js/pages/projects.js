// The list of projects.

import { sendJson } from "../api.js";
import { describeCrowd } from "../choices.js";
import { renderEmptyState, renderMeter } from "../components/blocks.js";
import { openFormDialog } from "../components/dialog.js";
import { createForm, renderField, renderTextInput } from "../components/form.js";
import { renderIcon } from "../components/icons.js";
import { createPagedList } from "../components/live.js";
import { TABLE_FORMATS, createFilePicker } from "../components/upload.js";
import { h, patchChildren, renderUserText, replaceChildren } from "../dom.js";
import { formatCount, formatDate, formatMoney } from "../format.js";
import { Poller } from "../poller.js";
import { renderConnectionNotice, renderStateTag } from "../project/status.js";
import { mountProjectPage } from "./project.js";

const MAX_NAME_LENGTH = 200;

const createProject = (name) => sendJson("POST", "/projects", { name, crowd: "none" });

export function mountProjectsPage(main) {
  document.title = "Projects · PERC";
  const poller = new Poller("/projects?limit=1", () => 4);
  const connectionStatus = h("div", { role: "status" });
  poller.subscribe((_, error) => patchChildren(connectionStatus, renderConnectionNotice(error)));
  const list = createPagedList({ poller }, { path: "/projects" }, (projects) =>
    projects.length
      ? h("ul.card.projects", projects.map(renderProjectRow))
      : renderEmptyState(
          "No projects yet",
          "PERC finds the records that are the same thing, and asks as few questions as it can about the rest.",
        ),
  );
  const picker = createFilePicker(
    "Drop a file to find its duplicates",
    `${TABLE_FORMATS}. It is free, and nobody else sees the records.`,
  );
  async function openDroppedFile({ file }) {
    const project = await createProject(
      file.name.replace(/(?<=.)\.[^.]*(\.gz)?$/, "").slice(0, MAX_NAME_LENGTH),
    );
    // A navigation would lose the File object, so mount the project page in this document.
    poller.stop();
    history.pushState(null, "", `/projects/${project.id}`);
    mountProjectPage(main, project.id, file);
  }
  const dropForm = createForm(openDroppedFile, picker);
  dropForm.onchange = () => dropForm.checkValidity() && dropForm.requestSubmit();
  replaceChildren(
    main,
    h(
      "header.title",
      h("h1", "Projects"),
      h("button", { onclick: openNewProjectDialog }, renderIcon("plus"), "New project"),
    ),
    connectionStatus,
    dropForm,
    list,
  );
}

function renderProjectRow(project) {
  const { total, spent, reserved } = project.budget;
  const renderFigure = (value, label, ...rest) =>
    h("div.amount", h("strong", value), h("span.hint", label), rest);
  return h(
    "li",
    { "data-key": project.id },
    h(
      "a",
      { href: `/projects/${project.id}` },
      h(
        "div.summary",
        h("div.title-row", h("h2", renderUserText(project.name)), renderStateTag(project)),
        h(
          "span.hint",
          project.problem ?? `${describeCrowd(project.crowd).title} · ${formatDate(project.created_at)}`,
        ),
      ),
      renderFigure(formatCount(project.records), "records"),
      renderFigure(formatCount(project.round?.entities), "entities"),
      renderFigure(formatCount(project.total_answers), "answers"),
      renderFigure(
        formatMoney(spent, project),
        total ? `of ${formatMoney(total, project)}` : "spent",
        total && renderMeter(spent / total, reserved / total),
      ),
    ),
  );
}

function openNewProjectDialog() {
  async function submitForm({ name }) {
    const project = await createProject(name);
    location.assign(`/projects/${project.id}`);
  }
  openFormDialog(
    { title: "New project", submitLabel: "Create", submit: submitForm },
    renderField(
      "Name",
      renderTextInput("name", "", { required: true }),
      "It starts as a draft. Nothing is asked or spent until you start it.",
    ),
  );
}
