// The steps from a draft to a running project. Each saves on every change.

import { getJson } from "../api.js";
import { asksQuestions, getCrowdTraits } from "../choices.js";
import { renderCard, renderEmptyState, renderNotice } from "../components/blocks.js";
import { createForm } from "../components/form.js";
import { createLiveView } from "../components/live.js";
import { h, replaceChildren } from "../dom.js";
import { formatPlural } from "../format.js";
import { renderColumnsCard } from "./columns.js";
import { renderTabLink, reportFailure } from "./controls.js";
import { openTruthDialog, renderOptionalFilesCard } from "./data.js";
import { createModelChoice } from "./model.js";
import { createTaskPreview, renderCrowdFields, renderNameField, renderTaskFields } from "./options.js";
import { createOptionsForm } from "./options_form.js";
import { createQuoteView } from "./quote.js";
import { createRecordsUpload } from "./records_upload.js";
import { renderRecordsCard } from "./tables.js";

const renderContinueButton = (page, step) =>
  h(
    "div.actions.end",
    h("button.primary", { type: "button", onclick: () => page.openTab(step) }, "Continue"),
  );

export function renderRecordsStep(page) {
  const element = h("div.stack");
  let hadRecords;
  page.poller.subscribe(({ records }) => {
    if (hadRecords === records > 0) return;
    hadRecords = records > 0;
    replaceChildren(
      element,
      hadRecords
        ? [renderRecordsCard(page), renderOptionalFilesCard(page), renderContinueButton(page, "columns")]
        : renderFirstUploadCard(page),
    );
  }, page.signal);
  return element;
}

/** Render the first upload. Its default action also starts a free, text-only match. */
function renderFirstUploadCard(page) {
  const { fields, submit, selectFile } = createRecordsUpload(page);
  const isTextOnly = !asksQuestions(page.project);
  let shouldStart = false;
  async function submitForm() {
    const { outcome } = await submit();
    if ((await outcome).state === "failed") return;
    // The upload has removed this form, so a toast reports a failure to start.
    if (shouldStart) await reportFailure(page.sendChange("POST", "/start"));
  }
  function renderSubmitButton(selector, label, startsProject) {
    function handleClick() {
      shouldStart = startsProject;
    }
    return h(selector, { onclick: handleClick }, label);
  }
  const form = createForm(
    submitForm,
    fields,
    h(
      "div.actions.end.after-file",
      isTextOnly
        ? [
            renderSubmitButton("button", "Upload and set up", false),
            renderSubmitButton("button.primary", "Find duplicates", true),
          ]
        : renderSubmitButton("button.primary", "Upload", false),
    ),
  );
  const droppedFile = page.takeDroppedFile();
  if (droppedFile) selectFile(droppedFile);
  return renderCard(
    { title: "Records", description: "One row for each record. Cells are kept exactly as they are." },
    form,
  );
}

export const renderColumnsStep = (page) =>
  page.project.records
    ? renderColumnsCard(page, { autosave: true }, renderContinueButton(page, "task"))
    : h(
        "div.card",
        renderEmptyState("No columns yet", renderTabLink(page, "records", "Upload records first.")),
      );

export function renderTaskStep(page) {
  const fields = createAutosaveForm(
    page,
    (project) => [renderNameField(project), renderTaskFields(project)],
    renderContinueButton(page, "crowd"),
  );
  return h(
    "div.split",
    renderCard(
      { title: "The task", description: "People see two records at a time, and answer your question." },
      fields,
    ),
    createTaskPreview(page),
  );
}

export function renderCrowdStep(page) {
  const fields = createAutosaveForm(
    page,
    renderCrowdFields,
    createTruthNotice(page),
    createModelChoice(page),
    renderContinueButton(page, "start"),
  );
  return h(
    "div.split.wide-first",
    renderCard({ title: "Who answers" }, fields),
    renderCard({ title: "Expected cost" }, createQuoteView(page)),
  );
}

export function renderStartStep(page) {
  // Shown only with the quote, since pressing it confirms that the quote was seen.
  const startButton = h("div.actions.end.after-quote", h("button.primary", "Start project"));
  const startForm = createForm(
    () => page.sendChange("POST", "/start", null, { confirm: true }),
    createQuoteView(page),
    startButton,
  );
  return h(
    "div.split",
    renderCard(
      { title: "Ready to start", description: "You can pause, stop or change the budget at any time." },
      startForm,
    ),
    getCrowdTraits(page.project).asks_people && createTaskPreview(page),
  );
}

const createAutosaveForm = (page, renderFields, ...footer) =>
  createOptionsForm(page, { renderFields, autosave: true }, footer);

/** Return a view that asks for the ground truth while a rehearsal is selected and some record has none. */
const createTruthNotice = (page) =>
  createLiveView(
    page,
    () => [page.project.crowd, page.project.records],
    async () => {
      if (!getCrowdTraits(page.project).simulated) return null;
      const missingCount = page.project.records - (await getJson(`${page.path}/truth`)).records;
      return (
        missingCount > 0 &&
        renderNotice(
          "warn",
          `A rehearsal needs the ground truth of every record. It is missing for ${formatPlural(missingCount, "record")}.`,
          h("button.small", { type: "button", onclick: () => openTruthDialog(page) }, "Upload ground truth"),
        )
      );
    },
  );
