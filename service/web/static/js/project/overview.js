// The Overview tab: summary figures, the graph and per-round charts.

import { getJson } from "../api.js";
import { asksQuestions, getCrowdTraits } from "../choices.js";
import { renderCard, renderMeter } from "../components/blocks.js";
import { createChart } from "../components/chart.js";
import { watchResource } from "../components/live.js";
import { h, patchChildren } from "../dom.js";
import {
  formatCompact,
  formatCount,
  formatDecimal,
  formatDuration,
  formatMoney,
  formatPlural,
  formatScore,
} from "../format.js";
import { createExplorer } from "../graph/explorer.js";
import { openLimitsDialog } from "./controls.js";
import { formatInterval } from "./quality.js";
import { createWaitingNotice } from "./workers.js";

const METRICS = [
  { name: "F1", key: "f1", description: "By the ground truth.", y: { format: formatScore, max: 1 } },
  {
    name: "Entities",
    key: "entities",
    description: "Merges lower it, and splits raise it.",
    y: { format: formatCount, integer: true },
  },
  {
    name: "Reliability",
    key: "reliability",
    description: "Of the answered pairs only, so it starts at 0.",
    y: { format: formatDecimal, max: 0 },
  },
];

export function renderOverviewTab(page) {
  const figuresCard = h("section.card.figures", { "aria-label": "Figures" });
  let latestAudit = null;
  const redrawContent = () => patchChildren(figuresCard, renderFigures(page, latestAudit));
  page.poller.subscribe(redrawContent, page.signal);
  watchResource(page, {
    getVersion: () => [page.project.answers, page.project.state, page.project.round?.f1],
    async load() {
      if (page.project.round?.f1 !== null) return;
      latestAudit = (await getJson(`${page.path}/audits`, { limit: 2 })).items.find((audit) => audit.quality);
      redrawContent();
    },
  });
  const trendCharts = createTrendCharts(page);
  return [createWaitingNotice(page), figuresCard, createExplorer(page, trendCharts.markRound), trendCharts];
}

const renderFigure = (title, value, suffix, ...notes) =>
  h("div.figure", h("h2", title), h("p", h("strong.big", value), " ", h("span.hint", suffix)), notes);

const renderNote = (...parts) => h("p.hint", parts.filter(Boolean).join(" · "));

/** Render F1 from the ground truth if there is one, otherwise from `audit`. */
function renderQualityFigure(page, audit) {
  const { round } = page.project;
  const renderPrecisionRecall = (precision, recall) =>
    renderNote(`Precision\xa0${formatScore(precision)}`, `Recall\xa0${formatScore(recall)}`);
  if (round?.f1 != null)
    return renderFigure(
      "F1",
      formatScore(round.f1),
      "by the ground truth",
      renderPrecisionRecall(round.precision, round.recall),
    );
  if (!audit)
    return renderFigure(
      "F1",
      "–",
      "",
      h("p.hint", h("button.link", { onclick: () => page.openTab("quality") }, "Estimate it with an audit")),
    );
  const { f1, precision, recall } = audit.quality;
  return renderFigure(
    "F1",
    formatScore(f1.estimate),
    formatInterval(f1),
    renderPrecisionRecall(precision.estimate, recall.estimate),
    renderNote(`By an audit of round ${formatCount(audit.round)}`),
  );
}

/** Return how many of the answers were bought and what the limit is, where that adds to their total. */
function describeBoughtAnswers({ answers, total_answers: totalAnswers, max_answers: maxAnswers }) {
  const limit = maxAnswers === null ? "" : `of ${formatCount(maxAnswers)}`;
  if (answers === totalAnswers) return limit;
  return (answers > 0 || limit) && `${formatCount(answers)} ${limit} from the crowd`;
}

function renderFigures(page, audit) {
  const { project } = page;
  const { budget, round, answers_per_hour: answersPerHour, seconds_left: secondsLeft } = project;
  const formatAmount = (amount) => formatMoney(amount, project);
  const changeButton = h(
    "button.link",
    { "aria-label": "Change the budget", onclick: () => openLimitsDialog(page) },
    "Change",
  );
  const reliability = round && formatDecimal(round.reliability);
  const unseparated =
    round?.unseparated > 0 && `${formatCompact(round.unseparated)} entity pairs not asked about`;
  return [
    (asksQuestions(project) || Number(budget.spent) > 0) &&
      renderFigure(
        ["Spent", changeButton],
        formatAmount(budget.spent),
        budget.total ? `of ${formatAmount(budget.total)}` : "no budget set",
        budget.total && renderMeter(budget.spent / budget.total, budget.reserved / budget.total),
        renderNote(
          `${formatAmount(budget.reserved)} reserved`,
          budget.total && `${formatAmount(budget.remaining)}\xa0left`,
        ),
      ),
    renderFigure(
      "Answers",
      formatCount(project.total_answers),
      describeBoughtAnswers(project),
      renderNote(
        getCrowdTraits(project).asks_people && formatPlural(project.open_hits, "open task"),
        answersPerHour && `${formatCount(answersPerHour)} an hour`,
      ),
      secondsLeft !== null && renderNote(`Ends within about ${formatDuration(secondsLeft)}`),
    ),
    renderFigure(
      "Entities",
      formatCount(round?.entities),
      `in ${formatPlural(project.records, "record")}`,
      round && renderNote(`${formatPlural(project.records - round.entities, "duplicate")} found`),
    ),
    renderQualityFigure(page, audit),
    project.total_answers > 0 &&
      renderFigure("Reliability", reliability ?? "–", "log₁₀, at best 0", renderNote(unseparated)),
  ];
}

/** Return the x axis of the per-round charts: the spend, or else the crowd's answers, or else the round. */
function chooseXAxis(project) {
  if (project.answers === 0)
    return {
      title: "rounds",
      getValue: (round) => round.number,
      format: (number) => `Round ${formatCount(number)}`,
      integer: true,
    };
  if (Number(project.price) > 0)
    return {
      title: "spend",
      getValue: (round) => Number(round.spent),
      format: (spent) => `${formatMoney(spent, project)} spent`,
      tick: (spent) => formatMoney(spent, project).replace(/\.00$/, ""),
    };
  return {
    title: "answers",
    getValue: (round) => round.answers,
    format: (answers) => formatPlural(answers, "answer"),
    integer: true,
  };
}

/** Return the per-round charts. The element's `markRound(round)` moves their cursor. */
function createTrendCharts(page) {
  const panels = METRICS.map(() => ({ title: h("span"), chart: createChart() }));
  const cards = panels.map(({ title, chart }, index) =>
    renderCard({ title, description: METRICS[index].description }, chart),
  );
  const element = h("div.trends", { hidden: true }, cards);
  let rounds = [];
  let markedRound = null;

  function redrawContent() {
    const { project } = page;
    const { title: xTitle, getValue: getXValue, ...x } = chooseXAxis(project);
    element.hidden = rounds.length < 2;
    METRICS.forEach(({ name, key, y }, index) => {
      const points = rounds
        .filter((round) => round[key] !== null)
        .map((round) => [getXValue(round), round[key]]);
      const label = `${name} against ${xTitle}`;
      cards[index].hidden = !points.length;
      panels[index].title.textContent = label;
      if (points.length)
        panels[index].chart.show({
          label,
          x,
          y,
          series: [{ name, points }],
          marker: markedRound && getXValue(markedRound),
        });
    });
  }

  watchResource(page, {
    getVersion: () => page.project.round?.number,
    async load() {
      ({ rounds } = await getJson(`${page.path}/outline`));
      redrawContent();
    },
  });
  element.markRound = (round) => {
    markedRound = round;
    redrawContent();
  };
  return element;
}
