// Three-way merge of server values into a form that the user may be editing.

/** Return a Map from a key to each named control. A radio group has one key; each checkbox has its own. */
function indexControls(container) {
  const getKey = ({ type, name, value }) => JSON.stringify(type === "checkbox" ? [name, value] : [name]);
  return Map.groupBy(container.querySelectorAll("[name]"), getKey);
}

function getControlState(controls) {
  const [{ type, checked, value }] = controls;
  if (type === "radio") return controls.find((radio) => radio.checked)?.value;
  return type === "checkbox" ? checked : value;
}

function setControlState(controls, state) {
  for (const control of controls) {
    if (control.type === "radio") control.checked = control.value === state;
    else if (control.type === "checkbox") control.checked = state;
    else if (control.value !== state) control.value = state;
  }
}

/** Return a Map from each control's key to its value or checked state. */
export const readControlStates = (container) =>
  new Map([...indexControls(container)].map(([key, controls]) => [key, getControlState(controls)]));

const listStructure = (container) =>
  [...container.querySelectorAll("[name], option")].map((node) => node.name ?? node.text).join("\n");

/**
 * Copy the control states of `incoming` into `container`, except where the user's state differs from `baseStates`.
 * If `incoming` has different controls, they replace those of `container`.
 * Return { name, state } for each control that the user and the server changed to different states.
 */
export function mergeControls(container, incoming, baseStates) {
  const [localStates, serverStates] = [container, incoming].map(readControlStates);
  const focusedKey = [...indexControls(container)].find(([, controls]) =>
    controls.includes(document.activeElement),
  )?.[0];
  if (listStructure(container) !== listStructure(incoming)) {
    container.replaceChildren(...incoming.childNodes);
    indexControls(container).get(focusedKey)?.[0].focus({ preventScroll: true });
  }
  const conflicts = [];
  for (const [key, controls] of indexControls(container)) {
    const [base, local, server] = [baseStates, localStates, serverStates].map((states) => states.get(key));
    const isEdited = local !== base;
    setControlState(controls, isEdited ? local : server);
    if (isEdited && server !== base && server !== local)
      conflicts.push({ name: controls[0].name, state: server });
  }
  // Group validators listen for input events, which setting a state does not fire.
  for (const fieldset of container.querySelectorAll("fieldset")) fieldset.dispatchEvent(new Event("input"));
  return conflicts;
}
