// Pausing, resuming, stopping and deleting a project, and raising its limits.

import { getErrorMessage, sendJson } from "../api.js";
import { asksQuestions, getCrowdTraits } from "../choices.js";
import { renderDownloadLink, showToast } from "../components/blocks.js";
import { openDialog, openFormDialog, renderDialogActions } from "../components/dialog.js";
import { renderIcon } from "../components/icons.js";
import { withSignal } from "../components/live.js";
import { h, interceptLinkClick, renderUserText, replaceChildren } from "../dom.js";
import { formatMoney, formatPlural } from "../format.js";
import { renderLimitFields } from "./options.js";
import { createOptionsForm } from "./options_form.js";

export function renderControls(page) {
  const { state, round } = page.project;
  if (state === "draft" && round)
    return h("button", { onclick: () => reportFailure(cancelSetup(page)) }, "Back to the result");
  if (state === "draft") return h("button.quiet", { onclick: () => openDeleteDialog(page) }, "Delete draft");
  // Pause and Resume share a key, so that the button keeps the focus when the state changes.
  const toggleButton =
    state === "running"
      ? h(
          "button",
          { "data-key": "toggle", onclick: () => reportFailure(page.sendChange("POST", "/pause")) },
          renderIcon("pause"),
          "Pause",
        )
      : h(
          "button",
          { "data-key": "toggle", onclick: () => resumeProject(page) },
          renderIcon("play"),
          "Resume",
        );
  const resultLink = renderDownloadLink("Download result", `${page.path}/clusters.csv`);
  resultLink.classList.toggle("primary", state === "finished");
  if (!asksQuestions(page.project) && state !== "paused") return round && resultLink;
  return [
    state !== "stopping" && toggleButton,
    ["running", "paused"].includes(state) && h("button", { onclick: () => openStopDialog(page) }, "Stop"),
    round && resultLink,
  ];
}

/** Show a toast if the promise `action` rejects with an `ApiError`. */
export const reportFailure = (action) => action.catch((error) => showToast(getErrorMessage(error)));

export function isAtLimit({ budget, price, answers, max_answers }) {
  const toCents = (amount) => Math.round(100 * amount);
  const isBudgetExhausted =
    budget.total !== null && toCents(budget.total) - toCents(budget.spent) < toCents(price);
  return isBudgetExhausted || (max_answers !== null && answers >= max_answers);
}

export function openLimitsDialog(page) {
  const { project } = page;
  const isStoppedAtLimit = ["paused", "finished"].includes(project.state) && isAtLimit(project);
  openDialog("Budget and limit", (closeDialog, signal) => {
    async function handleSaved() {
      if (isStoppedAtLimit) await page.sendChange("POST", "/resume");
      closeDialog();
    }
    return [
      h(
        "p",
        `${formatMoney(project.budget.spent, project)} has bought ${formatPlural(project.answers, "answer")} so far.`,
      ),
      createOptionsForm(
        withSignal(page, signal),
        { renderFields: (latest) => h("div.fields", renderLimitFields(latest)), onSaved: handleSaved },
        renderDialogActions(isStoppedAtLimit ? "Save and resume" : "Save", closeDialog),
      ),
    ];
  });
}

export function openDeleteDialog(page) {
  async function submitForm() {
    await sendJson("DELETE", page.path);
    // Remove the forms, so that their unsaved input does not block the navigation.
    replaceChildren(document.querySelector("main"));
    location.assign("/");
  }
  openFormDialog(
    { title: "Delete this project?", submitLabel: "Delete", danger: true, submit: submitForm },
    h("p", h("strong", renderUserText(page.project.name))),
    h(
      "p",
      "Its records, answers and media are erased, once any work in hand has been paid. This cannot be undone.",
    ),
  );
}

const resumeProject = (page) =>
  isAtLimit(page.project) ? openLimitsDialog(page) : reportFailure(page.sendChange("POST", "/resume"));

function openStopDialog(page) {
  openFormDialog(
    {
      title: "Stop this project?",
      submitLabel: "Stop",
      danger: true,
      submit: () => page.sendChange("POST", "/stop"),
    },
    h(
      "p",
      "Open tasks are withdrawn, and work in hand is collected and paid. You keep the result, and can resume later.",
    ),
  );
}

/** Open the answering page for the owner. */
export const answerAsOwner = (page) =>
  reportFailure(sendJson("POST", `${page.path}/answering-session`).then(({ url }) => location.assign(url)));

/** Open the Workers tab, or the set-up steps for a team if the project has no crowd yet. */
export function invitePeople(page) {
  if (getCrowdTraits(page.project).asks_people) return page.openTab("workers");
  return reportFailure(page.sendChange("PATCH", "", { crowd: "team" }).then(() => page.openTab("task")));
}

export const renderInviteButton = (page) =>
  h("button.primary", { onclick: () => invitePeople(page) }, "Invite people");

export const renderTabLink = (page, tab, label, attributes) =>
  h(
    "a",
    { href: `${page.path}/${tab}`, onclick: interceptLinkClick(() => page.openTab(tab)), ...attributes },
    label,
  );

/** Return a draft that already has a result to matching by text alone. */
async function cancelSetup(page) {
  await page.sendChange("PATCH", "", { crowd: "none", model: null });
  await page.sendChange("POST", "/start");
}
