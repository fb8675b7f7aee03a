// The Workers tab: invitations, error rates and earnings.

import { getJson } from "../api.js";
import { asksQuestions, getCrowdTraits, isTeamProject } from "../choices.js";
import {
  renderCard,
  renderEmptyState,
  renderNotice,
  renderTable,
  renderTag,
  showToast,
} from "../components/blocks.js";
import { closeAllDialogs, openCopyDialog, openFormDialog } from "../components/dialog.js";
import {
  createForm,
  pickChangedValues,
  renderCheckbox,
  renderField,
  renderSelect,
  renderTextInput,
} from "../components/form.js";
import { createPagedList, watchResource } from "../components/live.js";
import { h, joinNodes, patchChildren, renderUserText } from "../dom.js";
import { formatCount, formatDecimal, formatMoney, formatPercent, formatPlural } from "../format.js";
import { answerAsOwner, renderInviteButton, reportFailure } from "./controls.js";
import { renderLedgerCard } from "./ledger.js";

const MAX_WAITING_NAMES = 5;
const MIN_ANSWERS_FOR_RATES = 20;
const ACCESS_OPTIONS = [
  { name: "active", title: "Active", description: "is offered pairs" },
  { name: "revoked", title: "Revoked", description: "has left the project" },
  { name: "blocked", title: "Blocked", description: "for poor work" },
];

export const renderWorkersTab = (page) => [
  createWaitingNotice(page),
  renderWorkersCard(page),
  asksQuestions(page.project) && renderLedgerCard(page),
];

/** Return a notice that names the invited people who have pairs to answer. */
export function createWaitingNotice(page) {
  const element = h("div.stack");
  watchResource(page, {
    getVersion: () => [
      page.project.state,
      page.project.answers,
      page.project.queued_questions,
      page.project.round?.number,
    ],
    async load() {
      const isWaiting = page.project.state === "running" && isTeamProject(page.project);
      const workers = isWaiting ? (await getJson(`${page.path}/waiting`)).items : [];
      const names = workers
        .slice(0, MAX_WAITING_NAMES)
        .map(({ name, open_pairs: pairCount }) => [
          renderUserText(name),
          ` (${formatPlural(pairCount, "pair")})`,
        ]);
      const remainder =
        workers.length > names.length && ` and ${formatPlural(workers.length - names.length, "other")}`;
      patchChildren(
        element,
        names.length > 0 && renderNotice("plain", ["Waiting for ", joinNodes(names, ", "), remainder, "."]),
      );
    },
  });
  return element;
}

function renderWorkersCard(page) {
  const { project } = page;
  const isTeam = isTeamProject(project);
  const buildNumericColumn = (title, cell) => ({ title, cell, numeric: true });
  const isPaid = Number(project.price) > 0;
  const buildRateColumn = (title, key) =>
    buildNumericColumn(title, (worker) =>
      formatPercent(worker.answers < MIN_ANSWERS_FOR_RATES ? null : worker[key]),
    );
  const columns = [
    {
      title: "Worker",
      cell: (worker) =>
        h(
          "div.title-row",
          h("strong.row-name", renderUserText(worker.name)),
          renderAccessTag(worker),
          worker.excluded && renderTag("warn", "Left out"),
        ),
    },
    buildNumericColumn("Answers", (worker) => formatCount(worker.answers)),
    buildRateColumn("Missed matches", "miss_rate"),
    buildRateColumn("False matches", "false_yes_rate"),
    buildNumericColumn("Time per answer", (worker) =>
      worker.seconds_per_answer ? `${formatDecimal(worker.seconds_per_answer, 1)} s` : "–",
    ),
    isPaid && buildNumericColumn("Earned", (worker) => formatMoney(worker.earned, project)),
    isPaid && buildNumericColumn("Per hour", (worker) => formatMoney(worker.pay_per_hour, project)),
    buildNumericColumn(null, (worker) => [
      isTeam &&
        worker.link &&
        h(
          "button.small",
          { "aria-label": `Link for ${worker.name}`, onclick: () => openLinkDialog(page, worker) },
          "Link",
        ),
      h(
        "button.small",
        {
          "data-key": "manage",
          "aria-label": `Manage ${worker.name}`,
          onclick: () => openWorkerDialog(page, worker),
        },
        "Manage",
      ),
    ]),
  ].filter(Boolean);
  const renderNoWorkers = () =>
    isTeam
      ? renderEmptyState(
          "Nobody is invited yet",
          "Each person gets a link of their own, which opens this project’s questions and nothing else.",
        )
      : renderEmptyState("Nobody has answered yet", "Everyone who answers appears here.");
  return renderCard(
    {
      title: "Workers",
      description: `After ${MIN_ANSWERS_FOR_RATES} answers, a worker’s missed and false matches are estimated from how they agree with the rest.`,
      actions: [
        h("button", { onclick: () => answerAsOwner(page) }, "Answer some myself"),
        isTeam && createInvitationForm(page),
        !getCrowdTraits(project).asks_people && renderInviteButton(page),
      ],
    },
    createPagedList(
      page,
      {
        path: `${page.path}/workers`,
        getVersion: () => [page.project.total_answers, page.project.budget.spent, page.project.round?.number],
      },
      (workers) =>
        workers.length
          ? renderTable("Workers", columns, workers, { getRowKey: (worker) => worker.id, stacked: true })
          : renderNoWorkers(),
    ),
  );
}

function renderAccessTag({ status, is_model: isModel, open_pairs: openPairs, tasks }) {
  if (isModel) return renderTag("plain", "Model");
  if (status === "active") return null;
  // A person who is known only from imported answers is stored as revoked, and was never invited.
  if (status === "revoked" && openPairs === null && tasks === 0) return renderTag("plain", "Imported");
  return renderTag(
    status === "blocked" ? "bad" : "plain",
    ACCESS_OPTIONS.find(({ name }) => name === status).title,
  );
}

function createInvitationForm(page) {
  const element = createForm(
    async (values) => {
      const worker = await page.sendChange("POST", "/workers", values);
      element.reset();
      openLinkDialog(page, worker);
    },
    h(
      "div.inline",
      renderTextInput("name", "", {
        required: true,
        placeholder: "Name",
        "aria-label": "Name of the person to invite",
      }),
      h("button.primary", "Invite"),
    ),
  );
  return element;
}

function openLinkDialog(page, worker) {
  async function replaceLink() {
    const updatedWorker = await page.sendChange("POST", `/workers/${worker.id}/link`);
    closeAllDialogs();
    openLinkDialog(page, updatedWorker);
    showToast("The old link no longer works.");
  }
  openCopyDialog(
    ["Link for ", renderUserText(worker.name)],
    "Send it to this person only: whoever opens it answers in their name.",
    "Invitation link",
    worker.link,
    h(
      "p.hint",
      "Sent to the wrong person? ",
      h("button.link", { onclick: () => reportFailure(replaceLink()) }, "Replace the link"),
    ),
  );
}

function openWorkerDialog(page, worker) {
  const submitForm = (values) =>
    page.sendChange("PATCH", `/workers/${worker.id}`, pickChangedValues(values, worker));
  openFormDialog(
    { title: renderUserText(worker.name), submitLabel: "Save", submit: submitForm },
    !worker.is_model && [
      renderField("Name", renderTextInput("name", worker.name, { required: true })),
      renderField(
        "Access",
        renderSelect("status", worker.status, ACCESS_OPTIONS),
        "Work that is already done is paid in any case.",
      ),
    ],
    renderCheckbox("Leave out this worker’s answers, and offer no more tasks", {
      name: "excluded",
      checked: worker.excluded,
    }),
  );
}
