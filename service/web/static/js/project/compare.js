// The Compare tab: simulated runs of several strategies on the project's records.

import { getJson } from "../api.js";
import { CHOICES, describeSimulatedCrowd, describeStrategy } from "../choices.js";
import {
  renderCard,
  renderEmptyState,
  renderLoading,
  renderMeter,
  renderNotice,
  renderTable,
} from "../components/blocks.js";
import { createChart, renderLineSwatch } from "../components/chart.js";
import {
  createForm,
  renderCheckboxGroup,
  renderField,
  renderNumberInput,
  renderSelect,
} from "../components/form.js";
import { createAsyncView, watchResource } from "../components/live.js";
import { h, patchChildren } from "../dom.js";
import { formatCount, formatMoney, formatPercent, formatPlural, formatScore } from "../format.js";
import { reportFailure } from "./controls.js";
import { openTruthDialog } from "./data.js";

const GOOD_F1 = 0.9;
const DASH_PATTERNS = ["none", "11 8", "4 4", "16 5 3 5", "7 12", "3 7"];

/** Each strategy has its own dash pattern, so that a line does not hide an identical one beneath it. */
function getLineStyle(name) {
  const index = CHOICES.strategies.indexOf(name) % DASH_PATTERNS.length;
  return { colour: `var(--series-${index})`, dashes: DASH_PATTERNS[index] };
}

/** Render the form, filled from the latest `comparison` if there is one. */
function renderComparisonForm(page, comparison) {
  const {
    strategies = CHOICES.strategies,
    crowd = page.project.simulated_crowd,
    sample = 50,
    answers = 5000,
  } = comparison ?? {};
  return createForm(
    (values) => page.sendChange("POST", "/comparison", values),
    renderCheckboxGroup({
      legend: "Strategies",
      name: "strategies",
      options: CHOICES.strategies.map(describeStrategy),
      checkedNames: strategies,
      requiredMessage: "Choose at least one strategy.",
    }),
    renderField(
      "Simulated workers",
      renderSelect("crowd", crowd, CHOICES.simulatedCrowds.map(describeSimulatedCrowd)),
    ),
    renderField(
      "Records",
      renderNumberInput("sample", sample, { min: 2, max: 1000, required: true }),
      "A sample of whole entities. Only Auto reads the fields, so the others need it small.",
    ),
    renderField(
      "Answers for each strategy",
      renderNumberInput("answers", answers, { min: 1, max: 20_000, required: true }),
    ),
    h("div.actions.end", h("button.primary", "Compare")),
  );
}

export function renderCompareTab(page) {
  const form = createAsyncView(async () =>
    renderComparisonForm(page, (await getJson(`${page.path}/comparison`)).comparison),
  );
  const [status, chart, ranking] = [h("div.stack", renderLoading()), createChart(), h("div")];
  chart.classList.add("tall");
  chart.hidden = true;

  watchResource(page, {
    async load() {
      const [{ comparison }, truth] = await Promise.all([
        getJson(`${page.path}/comparison`),
        getJson(`${page.path}/truth`),
      ]);
      const lines = comparison?.results.filter((result) => !result.error) ?? [];
      patchChildren(
        status,
        comparison ? renderProgress(page, comparison) : renderEmptyComparison(page, truth),
      );
      patchChildren(ranking, comparison?.results.length > 0 && renderResults(page.project, comparison));
      chart.hidden = !lines.length;
      if (lines.length) chart.show(buildChartConfig(lines));
    },
    onError: (message) => patchChildren(status, renderNotice("bad", message)),
  });

  return h(
    "div.split.aside",
    renderCard(
      {
        title: "Compare strategies",
        description:
          "Each runs on your records with simulated workers. It is free, and leaves the project as it is.",
      },
      form,
    ),
    renderCard({ title: "F1 against answers" }, status, chart, ranking),
  );
}

const renderEmptyComparison = (page, truth) =>
  truth.records
    ? renderEmptyState("No comparison yet", "See how many answers each strategy needs for a good result.")
    : renderEmptyState(
        "A comparison needs ground truth",
        "A few dozen records with known entities are enough.",
        h("button", { onclick: () => openTruthDialog(page) }, "Upload ground truth"),
      );

function renderProgress(page, { running, progress, sample, crowd }) {
  if (!running)
    return h(
      "p.hint",
      `One run each, on ${formatPlural(sample, "record")}, with ${describeSimulatedCrowd(crowd).title.toLowerCase()} simulated workers.`,
    );
  const cancel = h(
    "button.small",
    { onclick: () => reportFailure(page.sendChange("DELETE", "/comparison")) },
    "Cancel",
  );
  return h(
    "div.stack.tight",
    h(
      "div.heading",
      h("p", `Running ${describeStrategy(running).title}… ${formatPercent(progress)}`),
      cancel,
    ),
    renderMeter(progress),
  );
}

const buildChartConfig = (lines) => ({
  label: "F1 against answers, for each strategy",
  x: { format: (answers) => formatPlural(answers, "answer"), integer: true },
  y: { format: formatScore, max: 1 },
  series: d3
    .sort(lines, (line) => CHOICES.strategies.indexOf(line.strategy))
    .map((line) => ({
      name: describeStrategy(line.strategy).title,
      ...getLineStyle(line.strategy),
      points: line.points.map((point) => [point.answers, point.f1]),
    })),
});

function renderResults(project, comparison) {
  const buildMetricColumn = (title, cell) => ({
    title,
    numeric: true,
    cell: ({ points }) => (points.length ? cell(points.at(-1), points) : "–"),
  });
  const renderStrategyName = (result) => [
    h(
      "div.title-row",
      renderLineSwatch(getLineStyle(result.strategy)),
      h("strong", describeStrategy(result.strategy).title),
    ),
    result.error && h("p.field-error", result.error),
  ];
  const columns = [
    { title: "Strategy", cell: renderStrategyName },
    buildMetricColumn(`Answers to F1\u00a0${GOOD_F1}`, (_, points) =>
      formatCount(points.find((point) => point.f1 >= GOOD_F1)?.answers),
    ),
    buildMetricColumn("Final F1", (last) => formatScore(last.f1)),
    buildMetricColumn("Answers bought", (last) => formatCount(last.answers)),
    Number(project.price) > 0 && buildMetricColumn("Cost", (last) => formatMoney(last.cost, project)),
  ];
  return renderTable("Results", columns.filter(Boolean), comparison.results, { stacked: true });
}
