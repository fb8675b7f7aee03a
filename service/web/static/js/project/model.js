// The language model's options and its notice.

import { CHOICES, getCrowdTraits } from "../choices.js";
import { renderActionRow, renderNotice, showToast } from "../components/blocks.js";
import { openDialog, renderDialogActions } from "../components/dialog.js";
import {
  renderAmountInput,
  renderCheckbox,
  renderField,
  renderNumberInput,
  renderTextInput,
} from "../components/form.js";
import { createLiveView, withSignal } from "../components/live.js";
import { h, renderUserText } from "../dom.js";
import { formatMoney, formatPlural } from "../format.js";
import { reportFailure } from "./controls.js";
import { renderBudgetField, renderTaskFields } from "./options.js";
import { createOptionsForm } from "./options_form.js";

const DEFAULT_MODEL_ANSWERS = 1000;

const renderModelUnavailable = () =>
  h(
    "p.hint",
    "No language model is connected. Set ",
    h("code", "PERC_MODEL_URL"),
    " to an OpenAI-compatible endpoint and, if it needs one, ",
    h("code", "PERC_MODEL_API_KEY"),
    ". Then restart the service.",
  );

function renderModelFields({ model, currency }) {
  const renderPriceField = (label, name) =>
    renderField(
      label,
      renderAmountInput(`model.${name}`, model?.[name], {
        pattern: String.raw`\d+(\.\d+)?`,
        title: "An amount such as 0.15",
        required: true,
      }),
      `${currency} for a million tokens; 0 for your own server.`,
    );
  return [
    h(
      "div.fields",
      renderField(
        "Model name",
        renderTextInput("model.name", model?.name, { required: true }),
        "As the endpoint spells it.",
      ),
      renderField(
        "Answer limit",
        renderNumberInput("model.max_answers", model?.max_answers ?? DEFAULT_MODEL_ANSWERS, {
          min: 1,
          required: true,
        }),
      ),
      renderPriceField("Input price", "input_price"),
      renderPriceField("Output price", "output_price"),
    ),
    renderCheckbox("Send the records’ images too", { name: "model.images", checked: model?.images }),
  ];
}

/** Replace the `model.*` entries of the form `values` by one `model` option. */
function buildModelOptions(values, project) {
  const entries = Object.entries(values);
  const isModelEntry = ([name]) => name.startsWith("model.");
  const model = Object.fromEntries(
    entries.filter(isModelEntry).map(([name, value]) => [name.slice("model.".length), value]),
  );
  return {
    ...Object.fromEntries(entries.filter((entry) => !isModelEntry(entry))),
    model: { ...project.model, ...model },
  };
}

/** Edit the model options. If the project is then a draft, go to the Start step to confirm the cost. */
export function openModelDialog(page) {
  openDialog("Ask a language model", (closeDialog, signal) => {
    if (!CHOICES.hasModelEndpoint) return renderModelUnavailable();
    const { state, model } = page.project;
    const needsConfirmation =
      state === "draft" || !model || (state === "finished" && !getCrowdTraits(page.project).asks_people);
    function handleSaved() {
      closeDialog();
      if (page.project.state === "draft") page.openTab("start");
      else showToast("Saved.");
    }
    const renderFields = (project) => [
      renderModelFields(project),
      renderBudgetField(project),
      renderTaskFields(project, "Columns that the model and any workers see"),
    ];
    return [
      needsConfirmation && h("p", "Nothing is sent until you have seen the cost and confirmed it."),
      createOptionsForm(
        withSignal(page, signal),
        { renderFields, buildOptions: buildModelOptions, onSaved: handleSaved },
        renderDialogActions(needsConfirmation ? "See the cost" : "Save", closeDialog),
      ),
    ];
  });
}

/** Return a view of the project's model, with buttons to set it up or remove it. */
export const createModelChoice = (page) =>
  createLiveView(
    page,
    () => page.project.model,
    () => {
      const { model } = page.project;
      const renderButton = (label, onclick) => h("button.small", { type: "button", onclick }, label);
      return h(
        "ul.action-list",
        renderActionRow(
          "Language model",
          model
            ? [h("strong", renderUserText(model.name)), " answers before any person is asked."]
            : "Optional. It answers before any person is asked.",
          renderButton(model ? "Change the model" : "Add a model", () => openModelDialog(page)),
          model &&
            page.project.state === "draft" &&
            renderButton("Remove the model", () =>
              reportFailure(page.sendChange("PATCH", "", { model: null })),
            ),
        ),
      );
    },
  );

export function renderModelNotice(project) {
  const { model, model_status: status } = project;
  return (
    model &&
    status &&
    project.state !== "draft" &&
    renderNotice("plain", [
      renderUserText(model.name),
      ` has given ${formatPlural(status.answers, "answer")} for ${formatMoney(status.spent, project)}. `,
      status.stop_reason ?? status.error,
    ])
  );
}
