// The tooltip for the hovered record or edge.

import { getErrorMessage, getJson } from "../api.js";
import { renderSideBySide } from "../components/records.js";
import { h, replaceChildren } from "../dom.js";
import { formatDecimal, formatPlural } from "../format.js";
import { computeYesFraction } from "./layout.js";

const MAX_FIELDS = 8;
const HOVER_DELAY_MS = 60; // avoids a request for every element that the pointer crosses
const POINTER_OFFSET = 14;

export function createTooltip(page) {
  const element = h("div.tooltip", { role: "tooltip", hidden: true });
  let timer, pointer;

  // The size changes when an image finishes loading.
  new ResizeObserver(updatePosition).observe(element);

  function updatePosition() {
    if (element.hidden) return;
    const { clientWidth, clientHeight } = document.documentElement;
    const computeOffset = (coordinate, size, viewportSize) =>
      Math.max(
        4,
        coordinate + POINTER_OFFSET + size < viewportSize
          ? coordinate + POINTER_OFFSET
          : coordinate - POINTER_OFFSET - size,
      );
    element.style.left = `${computeOffset(pointer.clientX, element.offsetWidth, clientWidth)}px`;
    element.style.top = `${computeOffset(pointer.clientY, element.offsetHeight, clientHeight)}px`;
  }

  element.show = (event, { numbers, entity, pair }) => {
    if (event.pointerType === "touch") return;
    element.hide();
    const ownTimer = (timer = setTimeout(async () => {
      const content = await getJson(`${page.path}/graph/records`, { numbers: numbers.join() }).then(
        ({ items }) => renderSideBySide(items, MAX_FIELDS),
        (error) => h("p.field-error", getErrorMessage(error)),
      );
      if (timer !== ownTimer) return;
      replaceChildren(
        element,
        h(
          "strong",
          pair ? formatVotes(pair) : `Entity ${entity.entity} · ${formatPlural(entity.size, "record")}`,
        ),
        content,
      );
      pointer = event;
      element.hidden = false;
      updatePosition();
    }, HOVER_DELAY_MS));
  };

  element.hide = () => {
    clearTimeout(timer);
    timer = null;
    element.hidden = true;
  };

  return element;
}

function formatVotes(pair) {
  if (!("yes" in pair)) return "To be asked next";
  const unsure = pair.unsure ? `, ${pair.unsure} can’t tell` : "";
  return `Probability ${formatDecimal(computeYesFraction(pair))} · ${pair.yes} same, ${pair.no} different${unsure}`;
}
