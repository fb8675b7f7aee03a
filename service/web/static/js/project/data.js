// The Data tab: uploads and downloads.

import { getJson } from "../api.js";
import { renderActionRow, renderCard, showToast } from "../components/blocks.js";
import { openFormDialog } from "../components/dialog.js";
import { renderCheckbox, renderDisclosure } from "../components/form.js";
import { createLiveView } from "../components/live.js";
import { createFilePicker, renderReadOptions, uploadFile } from "../components/upload.js";
import { h, renderUserText } from "../dom.js";
import { formatCount, formatPlural } from "../format.js";
import { reportFailure } from "./controls.js";
import { renderDownloadsCard } from "./downloads.js";
import { renderLookupCard } from "./lookup.js";
import { renderRecordsCard } from "./tables.js";

export const renderDataTab = (page) => [
  renderRecordsCard(page),
  h("div.split.even", renderDownloadsCard(page), renderOptionalFilesCard(page)),
  renderLookupCard(page),
];

/** Open a dialog that posts one file to `subpath` and shows `formatResult(response)` in a toast. */
function openUploadDialog(page, { title, subpath, formatResult }, ...content) {
  async function submitForm(values) {
    const response = await uploadFile(page.path + subpath, values);
    await page.poller.notifyEdit();
    showToast(formatResult(response));
  }
  openFormDialog({ title, submitLabel: "Upload", submit: submitForm }, content);
}

export function openTruthDialog(page) {
  openUploadDialog(
    page,
    { title: "Ground truth", subpath: "/truth", formatResult: () => "The ground truth is stored." },
    h("p", "It scores the result and lets you rehearse. Neither workers nor the strategy ever see it."),
    createFilePicker("Choose a truth file", "with the columns id and entity"),
    renderCheckbox("Replace the earlier ground truth, instead of adding to it", { name: "replace" }),
    renderDisclosure("Sheet and encoding", h("div.fields", renderReadOptions())),
  );
}

function openMediaDialog(page) {
  const formatResult = ({ stored, skipped_count, missing, missing_count }) => [
    `Stored ${formatPlural(stored, "file")}.`,
    skipped_count > 0 && ` Skipped ${formatCount(skipped_count)} that cannot be shown.`,
    missing_count > 0 && [
      ` Still missing: ${formatPlural(missing_count, "file")}, such as `,
      renderUserText(missing[0]),
      ".",
    ],
  ];
  openUploadDialog(
    page,
    { title: "Images, video and audio", subpath: "/media", formatResult },
    h(
      "p",
      "A cell that names a file in the zip is shown as that file. A cell that holds a media URL needs no upload.",
    ),
    createFilePicker("Choose a zip", "or drop it here"),
  );
}

function openAnswersDialog(page) {
  const formatResult = ({ imported, revised, repeated, workers }) => [
    (imported > 0 || revised === 0) &&
      `Imported ${formatPlural(imported, "answer")} from ${formatPlural(workers, "person", "people")}.`,
    revised > 0 && ` Corrected ${formatPlural(revised, "earlier answer")}.`,
    repeated > 0 && ` Left out ${formatCount(repeated)} that the project already had.`,
  ];
  openUploadDialog(
    page,
    { title: "Earlier answers", subpath: "/answers", formatResult },
    h("p", "They cost nothing here, and count like any others."),
    createFilePicker(
      "Choose a file of answers",
      "with the columns left, right, worker and answer, or MTurk’s batch results",
    ),
    renderDisclosure("Sheet and encoding", h("div.fields", renderReadOptions())),
  );
}

function openMatcherDialog(page) {
  openUploadDialog(
    page,
    { title: "Matcher", subpath: "/matcher", formatResult: () => "The matcher is in use." },
    h(
      "p",
      "Download it from the Data tab of a project with the same columns. This project then starts from what that one learned.",
    ),
    createFilePicker("Choose a matcher file", "or drop it here"),
  );
}

export function renderOptionalFilesCard(page) {
  const renderUploadButton = (label, action) =>
    h("button", { "aria-label": label, onclick: () => action(page) }, "Upload");
  const coverage = createLiveView(
    page,
    () => page.project.records,
    async () => {
      const { records } = await getJson(`${page.path}/truth`);
      return records
        ? `Covers ${formatCount(records)} of ${formatPlural(page.project.records, "record")}.`
        : "For scores, rehearsals and comparisons.";
    },
  );
  const matcherStatus = createLiveView(
    page,
    () => page.project.has_matcher,
    () =>
      page.project.has_matcher
        ? h(
            "p",
            "In use. ",
            h(
              "button.link",
              { onclick: () => reportFailure(page.sendChange("DELETE", "/matcher")) },
              "Remove the matcher",
            ),
          )
        : "What another project learned from its answers.",
  );
  return renderCard(
    { title: "Optional files" },
    h(
      "ul.action-list",
      renderActionRow("Ground truth", coverage, renderUploadButton("Upload ground truth", openTruthDialog)),
      renderActionRow(
        "Images, video and audio",
        "A zip of the files that your cells name.",
        renderUploadButton("Upload media", openMediaDialog),
      ),
      renderActionRow(
        "Earlier answers",
        "Collected elsewhere, so that they are not bought again.",
        renderUploadButton("Upload answers", openAnswersDialog),
      ),
      renderActionRow("Matcher", matcherStatus, renderUploadButton("Upload matcher", openMatcherDialog)),
    ),
  );
}
