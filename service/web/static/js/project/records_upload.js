// The form that uploads records. It previews how the file is read and what it would change, before storing
// anything.

import { ApiError, getErrorMessage } from "../api.js";
import { renderNotice } from "../components/blocks.js";
import {
  readFormValues,
  renderCheckbox,
  renderField,
  renderSelect,
  renderTextInput,
} from "../components/form.js";
import { TABLE_FORMATS, createFilePicker, renderReadOptions, uploadFile } from "../components/upload.js";
import { h, patchChildren } from "../dom.js";
import { renderSample } from "./file_sample.js";
import { waitForImport } from "./progress.js";

const MAX_FOREGROUND_BYTES = 16 * 1024 ** 2; // a larger file is imported by a worker, which reports progress
const CONFLICT_MODES = [
  { name: "update", title: "Update" },
  { name: "skip", title: "Keep as stored" },
  { name: "replace", title: "Update, and erase rows missing from the file" },
];

/**
 * Return the form's `fields` and its `submit` function. That resolves to { outcome } once the file is sent;
 * `outcome` is a promise of { state, changes }, which resolves when the import is done or has failed.
 * `tableName` preselects the table to upload to.
 */
export function createRecordsUpload(page, tableName = "") {
  const hasRecords = page.project.records > 0;
  const picker = createFilePicker("Choose a file of records", `or drop it here: ${TABLE_FORMATS}`);
  const preview = h("div.stack.tight.upload-preview");
  const chosenTargets = new Map(); // file column -> project column; kept when the read options change
  let request = null; // { key, file, promise } of the latest preview; the promise resolves to null on error
  let shownSample = null;

  /** Return the multipart fields that both the preview and the upload take. */
  function buildParameters() {
    const { mode, ...values } = readFormValues(fields);
    const renames = [...chosenTargets].filter(([column]) => shownSample?.columns.includes(column));
    return {
      ...values,
      on_conflict: mode === "replace" ? "update" : mode,
      replace: mode === "replace",
      rename: renames.length > 0 && JSON.stringify({ ...shownSample.rename, ...Object.fromEntries(renames) }),
    };
  }

  /** Load the preview unless it is current. Resolve to the sample, or to null if the file is unreadable. */
  function refreshPreview() {
    const { file, ...parameters } = buildParameters();
    const key = JSON.stringify(parameters);
    if (file && (request?.key !== key || request.file !== file)) {
      request = { key, file };
      request.promise = loadPreview(request, { file, ...parameters });
    }
    return request?.promise;
  }

  async function loadPreview(ownRequest, parameters) {
    // The old preview keeps its height, so that the buttons below do not move during a click.
    preview.style.minHeight = `${preview.offsetHeight}px`;
    preview.ariaBusy = true;
    const [sample, error] = await uploadFile(`${page.path}/records/sample`, parameters).then(
      (result) => [result],
      (failure) => [null, failure],
    );
    if (request !== ownRequest) return request.promise;
    preview.ariaBusy = null;
    if (error) {
      patchChildren(preview, renderNotice("bad", getErrorMessage(error)));
      request.key = null;
      return null;
    }
    shownSample = sample;
    patchChildren(preview, renderSample(sample, page.project.columns, chosenTargets));
    return sample;
  }

  async function submitForm() {
    const reviewedSample = shownSample;
    const sample = await refreshPreview();
    if (!sample) throw new ApiError("The file was not uploaded. Correct the error above.", 0);
    if (summarizeEffect(sample) !== summarizeEffect(reviewedSample))
      throw new ApiError("Check the updated preview, then press the button again.", 0);
    // Rows without ids cannot conflict with stored rows, and the server refuses to compare them.
    const parameters = { ...buildParameters(), ...(!sample.id_column && { on_conflict: null }) };
    const isBackground = parameters.file.size > MAX_FOREGROUND_BYTES;
    const { changes } = await uploadFile(`${page.path}/records`, {
      ...parameters,
      wait: String(!isBackground),
    });
    await page.poller.notifyEdit();
    if (isBackground) scrollTo(0, 0); // to the progress notice
    return { outcome: isBackground ? waitForImport(page) : Promise.resolve({ state: "done", changes }) };
  }

  /** Enter in an option refreshes the preview instead of submitting the form. */
  function handleKeydown(event) {
    if (event.key !== "Enter" || !event.target.matches("input:not([type=file])")) return;
    event.preventDefault();
    refreshPreview();
  }

  /** Only a named table can be declared free of duplicates. */
  function toggleCleanCheckbox() {
    cleanCheckbox.hidden = cleanCheckbox.control.disabled = !tableInput.value;
  }

  const tableInput = renderTextInput("table", tableName, {
    placeholder: "To link several",
    oninput: toggleCleanCheckbox,
  });
  const cleanCheckbox = renderCheckbox(
    "This table has no duplicates of its own, so only link it to other tables",
    { name: "clean" },
  );
  toggleCleanCheckbox();

  const fields = h(
    "div.stack.records-upload",
    { onchange: refreshPreview, onkeydown: handleKeydown },
    picker,
    h(
      "div.stack.after-file",
      h(
        "div.fields.compact",
        renderReadOptions(),
        renderField(
          "Header row",
          renderTextInput("header_row", "", {
            placeholder: "Automatic",
            inputmode: "numeric",
            pattern: "[0-9]+",
            title: "A line number, or 0 for no header",
          }),
        ),
        renderField("Id column", renderTextInput("id_column", "", { placeholder: "Automatic" })),
        renderField("Table name", tableInput),
        hasRecords && renderField("Changed rows", renderSelect("mode", "update", CONFLICT_MODES)),
      ),
      cleanCheckbox,
      preview,
    ),
  );
  return { fields, submit: submitForm, selectFile: picker.selectFile };
}

/** Return the parts of a `sample` that the user must have seen before uploading, as a comparable string. */
const summarizeEffect = (sample) =>
  JSON.stringify(sample && [sample.records, sample.columns, sample.changes]);
