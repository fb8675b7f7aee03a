// The Quality tab: audits, forecasts and the target F1.

import { getJson } from "../api.js";
import { getCrowdTraits } from "../choices.js";
import {
  renderCard,
  renderEmptyState,
  renderFacts,
  renderMeter,
  renderNotice,
  renderTable,
  showToast,
} from "../components/blocks.js";
import { openFormDialog } from "../components/dialog.js";
import {
  createForm,
  pickChangedValues,
  renderAmountInput,
  renderField,
  renderNumberInput,
} from "../components/form.js";
import { createLiveView } from "../components/live.js";
import { h, replaceChildren } from "../dom.js";
import {
  formatCount,
  formatDateTime,
  formatMoney,
  formatPercent,
  formatPlural,
  formatScore,
} from "../format.js";
import { renderInviteButton, reportFailure } from "./controls.js";
import { renderLimitFields, renderTargetField } from "./options.js";
import { createOptionsForm } from "./options_form.js";

export const formatInterval = ({ low, high }) => `${formatScore(low)} to ${formatScore(high)}`;

export function renderQualityTab(page) {
  if (!getCrowdTraits(page.project).asks_people)
    return h(
      "div.card",
      renderEmptyState(
        "An audit needs people",
        "It measures the result by asking about a random sample of pairs.",
        renderInviteButton(page),
      ),
    );
  const audits = createLiveView(page, null, async () => {
    const { items } = await getJson(`${page.path}/audits`, { limit: 20 });
    const [latest, ...earlier] = items;
    if (!latest)
      return renderEmptyState(
        "No audit yet",
        "A few hundred answers give precision and recall, with intervals.",
      );
    return [
      latest.state !== "finished" && renderAuditProgress(page, latest),
      renderAuditResult(latest),
      earlier.length > 0 && renderAuditHistory(earlier),
    ];
  });
  const targetProblem = createLiveView(
    page,
    () => page.project.target_problem,
    () => page.project.target_problem && renderNotice("warn", page.project.target_problem),
  );
  const targetForm = createOptionsForm(
    page,
    { renderFields: renderTargetField, onSaved: () => showToast("Saved.") },
    h("div.actions.end", h("button", "Save")),
  );
  return h(
    "div.split.wide-first",
    renderCard(
      {
        title: "How good is the result?",
        description: "An audit puts a random sample of pairs to your crowd, and allows for wrong answers.",
        actions: h("button.primary", { onclick: () => openAuditDialog(page) }, "New audit"),
      },
      audits,
    ),
    h(
      "div.stack",
      renderForecastCard(page),
      renderCard({ title: "Stop when it is good enough" }, targetProblem, targetForm),
    ),
  );
}

function openAuditDialog(page) {
  const { project } = page;
  const currentLimits = { budget: project.budget.total, max_answers: project.max_answers };
  function submitForm({ answers, ...limits }) {
    return page.sendChange("POST", "/audits", { answers, ...pickChangedValues(limits, currentLimits) });
  }
  openFormDialog(
    { title: "New audit", submitLabel: "Start audit", submit: submitForm },
    h(
      "p",
      "Its answers are paid from the budget. A finished project resumes for the audit, and then ends again.",
    ),
    renderField(
      "Answers",
      renderNumberInput("answers", 300, { min: 20, max: 3000, required: true }),
      "More answers give narrower intervals.",
    ),
    h("div.fields", renderLimitFields(project)),
    h(
      "p.hint",
      `So far: ${formatPlural(project.answers, "answer")} for ${formatMoney(project.budget.spent, project)}. What you add here goes to the audit.`,
    ),
  );
}

function renderAuditProgress(page, { number, state, answers, wanted }) {
  const stopButton = h(
    "button.small",
    { onclick: () => reportFailure(page.sendChange("POST", `/audits/${number}/stop`)) },
    "End now",
  );
  const text =
    state === "waiting"
      ? "Waiting to draw the sample…"
      : `${formatCount(answers)} of ${formatPlural(wanted, "answer")}`;
  return h(
    "div.stack.tight",
    { "data-key": "progress" },
    h("div.heading", h("p", text), stopButton),
    renderMeter(answers / wanted),
  );
}

function renderAuditResult({ number, state, round, answers, quality, caveats }) {
  if (!quality)
    return state === "finished" && renderEmptyState(`Audit ${number} ended with too few answers to tell`);
  const metrics = { Precision: quality.precision, Recall: quality.recall, F1: quality.f1 };
  const scaleMinimum = Math.min(0.5, Math.floor(10 * d3.min(Object.values(metrics), ({ low }) => low)) / 10);
  const toScalePercent = (value) => `${(100 * (value - scaleMinimum)) / (1 - scaleMinimum)}%`;
  const renderEstimate = ([name, interval]) =>
    h(
      "div.estimate",
      h("div", h("h3", name), h("strong.big", formatScore(interval.estimate))),
      h("div.interval", {
        "aria-hidden": true,
        style: {
          "--low": toScalePercent(interval.low),
          "--high": toScalePercent(interval.high),
          "--estimate": toScalePercent(interval.estimate),
        },
      }),
      h("span.hint", formatInterval(interval)),
    );
  return [
    h("div", Object.entries(metrics).map(renderEstimate)),
    h(
      "p.hint",
      `90% intervals, drawn on a scale from ${scaleMinimum} to 1. Audit ${number} measures round ${formatCount(round)}, with ${formatPlural(answers, "answer")} on ${formatPlural(quality.pairs, "pair")}. `,
      `The crowd missed about ${formatPercent(quality.miss_rate)} of matches, and wrongly matched ${formatPercent(quality.false_yes_rate)} of the others.`,
    ),
    h(
      "section.stack.tight",
      h("h3", "What it cannot see"),
      h(
        "ul.caveats",
        caveats.map((caveat) => h("li", caveat)),
      ),
    ),
  ];
}

function renderAuditHistory(audits) {
  const buildMetricColumn = (title, key) => ({
    title,
    numeric: true,
    cell: ({ quality }) => (quality ? formatInterval(quality[key]) : "–"),
  });
  const columns = [
    { title: "Earlier audit", cell: (audit) => formatDateTime(audit.created_at) },
    { title: "Round", numeric: true, cell: (audit) => formatCount(audit.round) },
    buildMetricColumn("Precision", "precision"),
    buildMetricColumn("Recall", "recall"),
    buildMetricColumn("F1", "f1"),
  ];
  return renderTable("Earlier audits", columns, audits);
}

function renderForecastCard(page) {
  const { project } = page;
  const isPaid = Number(project.price) > 0;
  const forecastView = h("div.stack.tight", { role: "status" });
  async function submitForm(spending) {
    const {
      answers,
      cost,
      f1,
      gain,
      most_gain: maxGain,
      basis,
    } = await getJson(`${page.path}/forecast`, spending);
    replaceChildren(
      forecastView,
      renderFacts(
        ["Buys", [formatPlural(answers, "answer"), isPaid && ` for ${formatMoney(cost, project)}`]],
        f1 !== null && ["F1 by the last audit", formatScore(f1)],
        gain !== null && ["Likely gain in F1", `+${formatScore(gain)}`],
        gain !== null && ["At best", `+${formatScore(maxGain)}`],
      ),
      h("p.hint", basis),
    );
  }
  const inputAttributes = { placeholder: "As much again" };
  const spending = isPaid
    ? renderField("Amount to spend", renderAmountInput("amount", "", inputAttributes))
    : renderField("Answers to ask for", renderNumberInput("answers", null, { min: 1, ...inputAttributes }));
  return renderCard(
    { title: "Is more worth buying?" },
    createForm(submitForm, h("div.inline.align-end", spending, h("button", "Forecast"))),
    forecastView,
  );
}
