// The fields for a project's options, shared by its setup and its settings.

import { getJson } from "../api.js";
import {
  CHOICES,
  describeClusterer,
  describeCrowd,
  describeSimulatedCrowd,
  describeStrategy,
} from "../choices.js";
import {
  renderAmountInput,
  renderCheckboxGroup,
  renderDisclosure,
  renderField,
  renderNumberInput,
  renderSelect,
  renderTextInput,
} from "../components/form.js";
import { watchResource } from "../components/live.js";
import { h, replaceChildren } from "../dom.js";

export const buildColumnOptions = ({ columns }) => columns.map((name) => ({ name, title: name }));

export const renderNameField = (project) =>
  renderField("Project name", renderTextInput("name", project.name, { required: true }));

export function renderTaskFields(project, columnsLegend = "Columns that workers see") {
  const shownColumns = project.shown_columns ?? project.columns;
  return [
    renderField("Question", renderTextInput("question", project.question, { required: true })),
    renderField(
      "Instructions",
      h("textarea", { name: "instructions", rows: 4, maxlength: 10_000, dir: "auto" }, project.instructions),
      "Settle the doubtful cases: are two branches of one chain the same?",
    ),
    project.columns.length > 0 &&
      renderCheckboxGroup({
        legend: columnsLegend,
        name: "shown_columns",
        options: buildColumnOptions(project),
        checkedNames: shownColumns,
        hint: "The others are still used for matching, and are never shown.",
        requiredMessage: "Choose at least one column to show.",
      }),
  ];
}

export const renderBudgetField = (project) =>
  renderField(
    "Budget",
    renderAmountInput("budget", project.budget.total, { placeholder: "No limit" }),
    "The most to spend, fees included.",
  );

export const renderCurrencyField = (project) =>
  renderField(
    "Currency",
    renderTextInput("currency", project.currency, {
      required: true,
      pattern: "[A-Z]{3}",
      title: "Three capital letters, such as EUR",
    }),
    "A code such as USD or EUR.",
  );

export const renderLimitFields = (project) => [
  renderBudgetField(project),
  renderField(
    "Answer limit",
    renderNumberInput("max_answers", project.max_answers, { min: 0, placeholder: "No limit" }),
    "The most answers to buy.",
  ),
];

export const renderTargetField = (project) =>
  renderField(
    "Target F1",
    renderNumberInput("target_f1", project.target_f1, {
      min: 0.01,
      max: 0.999,
      step: "any",
      placeholder: "None",
    }),
    "The project audits itself now and then, and stops once it is this good.",
  );

export const renderSchedulingFields = (project) => [
  renderTargetField(project),
  renderField(
    "Open tasks",
    renderNumberInput("max_open_hits", project.max_open_hits, { min: 1, max: 500, placeholder: "Automatic" }),
    "The most at one time.",
  ),
];

export function renderCrowdFields(project) {
  const pairsInput = renderNumberInput("pairs_per_hit", project.pairs_per_hit, { min: 1, required: true });
  const simulationField = renderField(
    "Simulated workers",
    renderSelect(
      "simulated_crowd",
      project.simulated_crowd,
      CHOICES.simulatedCrowds.map(describeSimulatedCrowd),
    ),
  );
  simulationField.classList.add("simulated-only");

  function renderCrowdOption({ name, title, description }) {
    function handleChange() {
      pairsInput.value = CHOICES.crowds[name].default_pairs;
    }
    const radio = h("input", {
      type: "radio",
      name: "crowd",
      value: name,
      checked: name === project.crowd,
      onchange: handleChange,
    });
    return h("label.option", radio, h("strong", title), h("span.hint", description));
  }

  const crowdNames = d3.sort(
    Object.keys(CHOICES.crowds),
    (name) => CHOICES.crowds[name].asks_people,
    (name) => CHOICES.crowds[name].real_money,
    (name) => CHOICES.crowds[name].simulated,
  );
  const buildBlankOption = (title) => ({ name: "", title });
  return [
    h(
      "fieldset",
      h("legend", "People"),
      h("div.options", crowdNames.map(describeCrowd).map(renderCrowdOption)),
    ),
    h(
      "div.fields.people-only",
      renderLimitFields(project),
      renderField(
        "Reward",
        renderAmountInput("reward", project.reward, { placeholder: "Default for this crowd" }),
        "For one task.",
      ),
      renderCurrencyField(project),
      renderField("Pairs in a task", pairsInput, "One person answers a task in one sitting."),

      simulationField,
    ),
    renderDisclosure(
      "More options",
      h(
        "div.fields.people-only",
        renderField(
          "Answers on one pair",
          renderNumberInput("max_votes", project.max_votes, { min: 1, max: 50 }),
          "The maximum for Auto. Other strategies buy exactly this many.",
        ),
        renderField(
          "Seconds for a pair",
          renderNumberInput("seconds_per_pair", project.seconds_per_pair, {
            min: 2,
            max: 600,
            required: true,
          }),
          "Sets the time allowed, and fair pay.",
        ),
        renderSchedulingFields(project),
        renderField(
          "Strategy",
          renderSelect("strategy", project.strategy, CHOICES.strategies.map(describeStrategy)),
          "Chooses the questions.",
        ),
        renderField(
          "Clusterer",
          renderSelect("clusterer", project.clusterer, [
            buildBlankOption("The strategy’s own"),
            ...CHOICES.clusterers.map(describeClusterer),
          ]),
          "Turns answers into entities.",
        ),
      ),
      h(
        "div.fields",
        renderField(
          "Source column",
          renderSelect("source_column", project.source_column, [
            buildBlankOption("None"),
            ...buildColumnOptions(project),
          ]),
          "Match only records that differ in it.",
        ),
        renderField(
          "Seed",
          renderNumberInput("seed", project.seed, { min: 0, required: true }),
          "The same seed makes the same choices.",
        ),
      ),
    ),
  ];
}

/** Return a card with the answering page in an iframe, showing this project's records. */
export function createTaskPreview(page) {
  const element = h("div");
  watchResource(page, {
    getVersion: () => null,
    async load() {
      // Use only the path: the dashboard may be open at a host other than PERC_PUBLIC_URL.
      const { pathname, search } = new URL((await getJson(`${page.path}/preview`)).url, location);
      replaceChildren(
        element,
        h("iframe", {
          title: "What workers see",
          src: pathname + search,
          sandbox: "allow-scripts allow-forms",
        }),
      );
    },
    onError: (message) => replaceChildren(element, h("div.empty", h("p", message))),
  });
  return h("section.card.preview", h("h2", "What workers see"), element);
}
