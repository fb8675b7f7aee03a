// The Settings tab: the options that can change after the start, and deletion.

import {
  asksQuestions,
  describeClusterer,
  describeCrowd,
  describeStrategy,
  getCrowdTraits,
} from "../choices.js";
import { renderCard, renderFacts, showToast } from "../components/blocks.js";
import { h } from "../dom.js";
import { formatCount, formatMoney } from "../format.js";
import { openDeleteDialog } from "./controls.js";
import { createModelChoice } from "./model.js";
import {
  createTaskPreview,
  renderCurrencyField,
  renderLimitFields,
  renderNameField,
  renderSchedulingFields,
  renderTaskFields,
} from "./options.js";
import { createOptionsForm } from "./options_form.js";

export function renderSettingsTab(page) {
  const { project } = page;
  const hasPeople = getCrowdTraits(project).asks_people;
  const optionsForm = createOptionsForm(
    page,
    {
      renderFields: (latest) => [
        renderNameField(latest),
        renderTaskFields(latest),
        asksQuestions(latest) &&
          h(
            "div.fields",
            renderLimitFields(latest),
            hasPeople && renderSchedulingFields(latest),
            renderCurrencyField(latest),
          ),
      ],
      onSaved: () => showToast("Saved."),
    },
    h("div.actions.end", h("button.primary", "Save")),
  );
  const fixedOptions = renderFacts(
    ["Crowd", describeCrowd(project.crowd).title],
    ["Reward", formatMoney(project.reward, project)],
    ["Price of a task", formatMoney(project.price, project)],
    ["Pairs in a task", formatCount(project.pairs_per_hit)],
    ["Strategy", describeStrategy(project.strategy).title],
    ["Clusterer", project.clusterer ? describeClusterer(project.clusterer).title : "The strategy’s own"],
    ["Answers on one pair", formatCount(project.max_votes)],
    ["Seed", project.seed],
  );
  return [
    h(
      "div.split",
      renderCard({ title: "Options" }, optionsForm),
      h(
        "div.stack",
        createTaskPreview(page),
        project.model &&
          h("section.card.model-card", { "aria-label": "Language model" }, createModelChoice(page)),
        hasPeople && renderCard({ title: "Fixed at the start" }, fixedOptions),
      ),
    ),
    renderCard({
      title: "Delete this project",
      description: "Erases its records, answers and media. The ledger is kept.",
      actions: h("button.destructive", { onclick: () => openDeleteDialog(page) }, "Delete project"),
    }),
  ];
}
