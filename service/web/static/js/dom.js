// DOM construction and reconciliation. Strings always become text nodes, never markup.

const HANDLERS = Symbol("handlers");

/**
 * Hyperscript: `h("a.button", { href, onclick }, ...children)`. Null, false and empty children are skipped.
 */
export const h = (selector, ...rest) => buildElement((tag) => document.createElement(tag), selector, rest);

export const svg = (selector, ...rest) =>
  buildElement((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), selector, rest);

/** Wrap user-supplied `text` in a bidirectional isolate, so that it cannot reorder adjacent text. */
export const renderUserText = (text) => h("span", { dir: "auto" }, text);

/** Update `parent` to contain `children`, reusing existing elements to preserve focus and scroll position. */
export function patchChildren(parent, ...children) {
  const focusedElement = document.activeElement;
  reconcileChildren(parent, toNodes(children));
  if (focusedElement !== document.activeElement && parent.contains(focusedElement))
    focusedElement.focus({ preventScroll: true });
}

export const replaceChildren = (parent, ...children) => parent.replaceChildren(...toNodes(children));

function buildElement(createElement, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = createElement(tag);
  const { style = {}, ...attributes } = rest[0]?.constructor === Object ? rest.shift() : {};
  element[HANDLERS] = {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = element[HANDLERS][name] = value;
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  // The content security policy forbids a style attribute, but not the object model.
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  if (classes.length) element.classList.add(...classes);
  element.append(...toNodes(rest));
  return element;
}

const toNodes = (children) =>
  children
    .flat(Infinity)
    .filter((child) => child != null && child !== false && child !== "")
    .map((child) => (child instanceof Node ? child : new Text(child)));

const getNodeKey = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

function reconcileChildren(parent, newNodes) {
  const reusableNodes = Map.groupBy(parent.childNodes, getNodeKey);
  const nextNodes = newNodes.map((node) => updateNode(reusableNodes.get(getNodeKey(node))?.shift(), node));
  for (const node of [...reusableNodes.values()].flat()) node.remove();
  nextNodes.forEach((node, index) => {
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index] ?? null);
  });
}

function updateNode(oldNode, newNode) {
  if (!oldNode) return newNode;
  if (oldNode instanceof Text) {
    if (oldNode.data !== newNode.data) oldNode.data = newNode.data;
    return oldNode;
  }
  for (const name of new Set([...oldNode.getAttributeNames(), ...newNode.getAttributeNames()])) {
    const value = newNode.getAttribute(name);
    if (name === "open" || value === oldNode.getAttribute(name)) continue;
    if (name === "style") oldNode.style.cssText = newNode.style.cssText;
    else if (value === null) oldNode.removeAttribute(name);
    else oldNode.setAttribute(name, value);
  }
  for (const name in { ...oldNode[HANDLERS], ...newNode[HANDLERS] })
    oldNode[name] = newNode[HANDLERS][name] ?? null;
  oldNode[HANDLERS] = newNode[HANDLERS];
  reconcileChildren(oldNode, [...newNode.childNodes]);
  return oldNode;
}

/**
 * Return a click handler that calls `action` instead of following the link, unless a modifier key is held.
 */
export const interceptLinkClick = (action) => (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  action();
};

export const joinNodes = (children, separator) =>
  children.map((child, index) => [index > 0 && separator, child]);
