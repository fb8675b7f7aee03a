// The project's state tag and status notices.

import { asksQuestions, getCrowdTraits } from "../choices.js";
import { renderNotice, renderTag, showToast } from "../components/blocks.js";
import { h } from "../dom.js";
import { formatPlural } from "../format.js";
import { isAtLimit, openLimitsDialog, renderTabLink, reportFailure } from "./controls.js";
import { renderModelNotice } from "./model.js";
import { renderImportFailure, renderPhotoNotice, renderWorkNotice } from "./progress.js";

const STATES = {
  draft: ["plain", "Draft"],
  running: ["active", "Running"],
  paused: ["warn", "Paused"],
  stopping: ["warn", "Stopping"],
  finished: ["good", "Finished"],
};

const UNRESOLVED_REASONS = ["inputs_changed", "answers_exhausted", "answers_uninformative"];

export const renderStateTag = (project) =>
  project.state === "running" && project.problem
    ? renderTag("warn", "Waiting")
    : renderTag(...STATES[project.state]);

export const renderConnectionNotice = (error) =>
  error && renderNotice("bad", `${error.message} This page keeps trying.`);

export function renderStatusNotices(page, tab) {
  const { project } = page;
  const renderLinkedNotice = (text, targetTab, label) =>
    renderNotice("warn", text, renderTabLink(page, targetTab, label));
  const resultNotices = [
    renderModelNotice(project),

    project.overruled_answers > 0 &&
      renderLinkedNotice(
        `The result disagrees with ${formatPlural(project.overruled_answers, "answer")}.`,
        "review",
        "See the answers",
      ),
    project.target_problem && renderLinkedNotice(project.target_problem, "quality", "See the target"),
    project.engine_outdated &&
      renderNotice(
        "plain",
        "This result was made by an earlier version of PERC. It stays as it is until you recluster.",
        renderReclusterButton(page),
      ),
  ];
  return [
    renderStateNotice(page, tab),
    renderWorkNotice(project),
    ["records", "data"].includes(tab) && renderImportFailure(project),
    (project.photos?.is_pending || ["duplicates", "overview", "records", "data"].includes(tab)) &&
      renderPhotoNotice(project),
    project.state !== "draft" && ["duplicates", "overview"].includes(tab) && resultNotices,
  ];
}

const renderReclusterButton = (page) =>
  h("button.small", { onclick: () => reportFailure(reclusterProject(page)) }, "Recluster");

async function reclusterProject(page) {
  await page.sendChange("POST", "/recluster");
  showToast("Reclustering. Any changes are listed under Merges and splits.");
  page.openTab("review");
}

function renderStateNotice(page, tab) {
  const { project } = page;
  const { state, reason, problem } = project;
  const raiseButton =
    isAtLimit(project) && h("button.small", { onclick: () => openLimitsDialog(page) }, "Raise the limit");
  if (problem) {
    const canInvite = state === "running" && getCrowdTraits(project).by_invitation && tab !== "workers";
    return renderNotice(
      "warn",
      [reason, problem].filter(Boolean).join(" "),
      project.engine_suspended && renderReclusterButton(page),
      canInvite && h("button.small", { onclick: () => page.openTab("workers") }, "Go to workers"),
    );
  }

  if (state === "paused")
    return renderNotice("warn", `${reason} No new work is offered until you resume.`, raiseButton);
  if (state === "stopping")
    return renderNotice("plain", `${reason} The work in hand is being collected and paid.`);
  return (
    state === "finished" &&
    ["duplicates", "overview"].includes(tab) &&
    asksQuestions(project) &&
    project.up_to_date &&
    renderNotice(
      UNRESOLVED_REASONS.includes(project.reason_code) ? "warn" : "good",
      `The project has finished. ${reason}`,
      raiseButton,
    )
  );
}
