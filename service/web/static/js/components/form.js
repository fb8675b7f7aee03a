// Form controls, and forms that show API validation errors next to their fields.

import { getErrorMessage } from "../api.js";
import { h, renderUserText, replaceChildren } from "../dom.js";
import { renderIcon } from "./icons.js";

const SEARCH_DEBOUNCE_MS = 250;
let fieldCount = 0;

export function renderField(label, control, hint) {
  control.id = `field-${++fieldCount}`;
  control.setAttribute("aria-describedby", `${control.id}-hint ${control.id}-error`);
  return h(
    "div.field",
    h("label", { for: control.id }, label),
    control,
    h("p.hint", { id: `${control.id}-hint` }, hint),
    h("p.field-error", { id: `${control.id}-error` }),
  );
}

export const renderTextInput = (name, value, attributes) =>
  h("input", { name, value, dir: "auto", maxlength: 200, autocomplete: "off", ...attributes });
export const renderNumberInput = (name, value, attributes) =>
  h("input", { name, value, type: "number", ...attributes });
export const renderAmountInput = (name, value, attributes) =>
  h("input", {
    name,
    value,
    inputmode: "decimal",
    pattern: String.raw`\d+(\.\d\d?)?`,
    title: "An amount such as 12.50",
    ...attributes,
  });

/** Each option is { name, title, description }. */
export const renderSelect = (name, selectedName, options) =>
  h(
    "select",
    { name },
    options.map((option) =>
      h(
        "option",
        { value: option.name, selected: option.name === selectedName },
        option.title,
        option.description && `: ${option.description}`,
      ),
    ),
  );

/** Return `select` with an accessible name, for use without a visible label. */
export const withAriaLabel = (label, select) => Object.assign(select, { ariaLabel: label });

export const renderCheckbox = (label, attributes) =>
  h("label.check", h("input", { type: "checkbox", ...attributes }), label);

/** Render checkboxes that share `name`. With `requiredMessage`, the form is invalid while none is checked. */
export function renderCheckboxGroup({ legend, name, options, checkedNames, hint, requiredMessage }) {
  const checkboxes = options.map((option) =>
    renderCheckbox(renderUserText(option.title), {
      name,
      value: option.name,
      checked: checkedNames.includes(option.name),
    }),
  );
  const fieldset = h(
    "fieldset",
    { oninput: validateSelection },
    h("legend", legend),
    h("div.checkboxes", checkboxes),
    hint && h("p.hint", hint),
    requiredMessage && h("p.field-error.if-none-checked", requiredMessage),
  );
  function validateSelection() {
    const isMissing = requiredMessage && !fieldset.querySelector(":checked");
    fieldset.querySelector("input")?.setCustomValidity(isMissing ? requiredMessage : "");
  }
  validateSelection();
  return fieldset;
}

/** Render a search input that calls `onSearch(text)`, debounced. */
export function renderSearchBox(onSearch) {
  let debounceTimer;
  function handleInput({ target }) {
    clearTimeout(debounceTimer);
    debounceTimer = setTimeout(() => onSearch(target.value.trim()), SEARCH_DEBOUNCE_MS);
  }
  const label = "Search records";
  return h(
    "label.search",
    renderIcon("search"),
    renderTextInput(null, "", {
      type: "search",
      placeholder: label,
      "aria-label": label,
      oninput: handleInput,
    }),
  );
}

export const renderDisclosure = (summary, ...content) =>
  h("details", h("summary", summary), h("div.stack", content));

/**
 * Return the control values by name. Blank is null; checkboxes sharing a name give a list of checked values.
 */
export function readFormValues(form) {
  const values = {};
  for (const control of form.querySelectorAll("[name]:enabled")) {
    const { name, type, value, checked } = control;
    if (type === "checkbox" && control.hasAttribute("value"))
      (values[name] ??= []).push(...(checked ? [value] : []));
    else if (type === "checkbox") values[name] = checked;
    else if (type === "file") values[name] = control.files[0];
    else if (type === "textarea") values[name] = value;
    else if (type !== "radio" || checked)
      values[name] = value === "" ? null : type === "number" ? Number(value) : value;
  }
  return values;
}

/**
 * `submit` receives the values and may throw `ApiError`. The form's `settled` promise resolves when it ends.
 */
export function createForm(submit, ...content) {
  const alert = h("p.notice.bad", { role: "alert" });
  const element = h("form.stack", { onsubmit: handleSubmit }, content);
  element.insertBefore(alert, element.querySelector(":scope > .actions"));
  // The browser cannot report an invalid control inside a closed <details>.
  element.addEventListener("invalid", ({ target }) => revealControl(target), true);

  function handleSubmit(event) {
    event.preventDefault();
    element.trySubmit({ focus: true });
  }

  element.trySubmit = ({ focus }) => {
    if (!element.ariaBusy) element.settled = runSubmit(focus);
  };

  async function runSubmit(focus) {
    element.ariaBusy = true;
    for (const errorElement of [alert, ...element.querySelectorAll(".field > .field-error")])
      replaceChildren(errorElement);
    for (const control of element.elements) control.ariaInvalid = null;
    try {
      await submit(readFormValues(element));
    } catch (error) {
      const message = getErrorMessage(error);
      if (!Object.entries(error.fields).filter(showFieldError).length) replaceChildren(alert, message);
      if (focus) alert.scrollIntoView({ block: "nearest" });
      if (focus) element.querySelector("[aria-invalid]")?.focus();
    } finally {
      element.ariaBusy = null;
    }
  }

  function showFieldError([name, message]) {
    const control = element.elements.namedItem(name);
    const errorElement = control?.id && document.getElementById(`${control.id}-error`);
    if (!errorElement) return false;
    revealControl(control);
    if (!control.checkVisibility()) return false;
    replaceChildren(errorElement, message);
    control.ariaInvalid = true;
    return true;
  }

  return element;
}

const revealControl = (control) => control.closest("details")?.setAttribute("open", "");

/**
 * Return the entries of `values` that differ from `original`, so that a save does not undo a concurrent
 * change.
 */
export const pickChangedValues = (values, original) =>
  Object.fromEntries(Object.entries(values).filter(([name, value]) => value !== original[name]));
