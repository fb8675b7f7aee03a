// Forms that edit project options, follow changes made elsewhere, and guard unsaved input.

import { ApiError } from "../api.js";
import { openDialog } from "../components/dialog.js";
import { createForm, readFormValues } from "../components/form.js";
import { mergeControls, readControlStates } from "../components/form_sync.js";
import { h } from "../dom.js";
import { truncateText } from "../format.js";

const MAX_QUOTED_LENGTH = 80;

/**
 * Return a form that PATCHes only the changed options, so that the others keep following their defaults.
 *
 * `renderFields(project)` is called again when the project changes, and unedited controls take the new values.
 * `buildOptions(values, project)` converts the form values to options. `onSaved` runs after each successful submit.
 * With `autosave`, every change event submits.
 */
export function createOptionsForm(
  page,
  { renderFields, buildOptions = (values) => values, onSaved, autosave = false },
  ...footer
) {
  const fields = h("div.stack", renderFields(page.project));
  const form = createForm(submitForm, fields, footer);
  const conflicts = new Map(); // control name -> the value saved elsewhere
  let baseProject = page.project;
  let baseStates = readControlStates(fields);
  let baseValues = readFormValues(fields);
  let isSaving = false;

  function getChangedOptions() {
    const [options, baseOptions] = [readFormValues(fields), baseValues].map((values) =>
      buildOptions(values, baseProject),
    );
    return Object.entries(options).filter(
      ([name, value]) => JSON.stringify(value) !== JSON.stringify(baseOptions[name]),
    );
  }

  function syncWithServer() {
    if (isSaving) return;
    const incoming = h("div", renderFields(page.project));
    const [serverStates, serverValues] = [readControlStates(incoming), readFormValues(incoming)];
    for (const { name, state } of mergeControls(fields, incoming, baseStates)) conflicts.set(name, state);
    [baseProject, baseStates, baseValues] = [page.project, serverStates, serverValues];
  }

  /** Refuse one submit after a conflict, so that the user sees the other value before replacing it. */
  function reportConflicts() {
    const errors = [...conflicts].map(([name, state]) => [
      name,
      state === ""
        ? "This was cleared elsewhere. Save again to replace that."
        : `This was changed elsewhere to “${truncateText(state, MAX_QUOTED_LENGTH)}”. Save again to replace that.`,
    ]);
    conflicts.clear();
    if (errors.length) throw new ApiError(errors[0][1], 409, Object.fromEntries(errors));
  }

  async function saveChanges() {
    const submittedStates = readControlStates(fields);
    let isSaved = false;
    let conflictError = null;
    isSaving = true;
    try {
      await patchOptions(page, Object.fromEntries(getChangedOptions()), baseProject);
      baseStates = submittedStates;
      isSaved = true;
    } catch (error) {
      if (error.status !== 409) throw error;
      await page.poller.poll();
      conflictError = error;
    } finally {
      isSaving = false;
      syncWithServer();
      // The server may normalise a saved value ("20" to "20.00"), which is not a conflict.
      if (isSaved) conflicts.clear();
    }
    if (!conflictError) return;
    reportConflicts();
    throw conflictError;
  }

  async function submitForm() {
    await page.poller.poll();
    reportConflicts();
    // Input typed during a request is saved by the next iteration.
    while (getChangedOptions().length && form.checkValidity()) await saveChanges();
    await onSaved?.();
  }

  form.autosave = autosave;
  form.hasUnsavedChanges = () => form.isConnected && getChangedOptions().length > 0;
  /** Submit any unsaved changes. Resolve to true if none remain. */
  form.saveAll = async () => {
    await form.settled;
    if (form.hasUnsavedChanges()) form.requestSubmit();
    await form.settled;
    return !form.hasUnsavedChanges();
  };
  if (autosave) form.onchange = () => form.checkValidity() && form.trySubmit({ focus: false });
  page.poller.subscribe(syncWithServer, page.signal);
  return form;
}

/** Return the value of the option `name` in `project`, in the form that PATCH takes. */
function getOptionValue(project, name) {
  if (name === "budget") return project.budget.total;
  return project[name === "columns" ? "column_overrides" : name];
}

/** PATCH `options`. The server refuses with 409 if any of them no longer has its value in `baseProject`. */
function patchOptions(page, options, baseProject) {
  const expected = Object.fromEntries(
    Object.keys(options).map((name) => [name, getOptionValue(baseProject, name)]),
  );
  return page.sendChange("PATCH", "", { ...options, expected });
}

const findUnsavedForms = () => [...document.forms].filter((form) => form.hasUnsavedChanges?.());

/** Resolve to true once every form is saved, or the user has chosen to discard the changes. */
export async function confirmLeave() {
  for (const form of findUnsavedForms()) {
    if (form.autosave && (await form.saveAll())) continue;
    const choice = await promptAboutUnsavedChanges(form.autosave);
    if (choice === "stay" || (choice === "save" && !(await form.saveAll()))) return false;
  }
  return true;
}

/** Resolve to "save", "discard" or "stay". With `saveFailed`, saving is not offered. */
function promptAboutUnsavedChanges(saveFailed) {
  return new Promise((resolve) => {
    let choice = "stay";
    openDialog("Unsaved changes", (closeDialog, signal) => {
      signal.onabort = () => resolve(choice);
      const renderChoice = (selector, value, label) => {
        function handleClick() {
          choice = value;
          closeDialog();
        }
        return h(selector, { onclick: handleClick }, label);
      };
      return [
        h(
          "p",
          saveFailed
            ? "Your changes on this page could not be saved."
            : "Your changes on this page are not saved yet.",
        ),
        h(
          "div.actions.end",
          renderChoice("button", "stay", "Keep editing"),
          renderChoice("button.destructive", "discard", "Discard"),
          !saveFailed && renderChoice("button.primary", "save", "Save changes"),
        ),
      ];
    });
  });
}

/** Make the browser ask before a reload or navigation that would lose input. */
export function guardUnload() {
  addEventListener("beforeunload", (event) => findUnsavedForms().length && event.preventDefault());
}
