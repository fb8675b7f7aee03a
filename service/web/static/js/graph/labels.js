// Entity labels, drawn at a fixed screen size wherever they overlap nothing.

import { truncateText } from "../format.js";

const FONT_SIZE_PX = 12;
const CHARACTER_WIDTH_PX = 7;
const LABEL_LENGTHS = [22, 15, 10];
const LABEL_SEPARATOR = " · "; // the server joins a name and a second cell with it
const MAX_LABEL_COUNT = 80;

const boxesOverlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

/**
 * Return { key, text, x, y } in graph coordinates for the `circles` whose labels fit, largest entity first.
 * `transform` is the D3 zoom transform; `width` and `height` are the canvas size in pixels.
 */
export function placeLabels(circles, transform, width, height) {
  const canvasBox = { left: 0, top: 0, right: width, bottom: height };
  const visibleCircles = circles
    .map((circle) => {
      const [x, y] = transform.apply([circle.x, circle.y]);
      const radius = circle.radius * transform.k;
      return { circle, x, left: x - radius, right: x + radius, top: y - radius, bottom: y + radius };
    })
    .filter((box) => boxesOverlap(box, canvasBox));
  const occupiedBoxes = [...visibleCircles];
  const labels = [];
  for (const { circle, x, bottom } of d3.sort(visibleCircles, (box) => -box.circle.size)) {
    const [name] = circle.records[0].label.split(LABEL_SEPARATOR);
    const candidates = LABEL_LENGTHS.map((maxLength) => {
      const text = truncateText(name, maxLength);
      const halfWidth = (text.length * CHARACTER_WIDTH_PX) / 2 + 3;
      return {
        text,
        left: x - halfWidth,
        right: x + halfWidth,
        top: bottom + 1,
        bottom: bottom + FONT_SIZE_PX + 3,
      };
    });
    const label = candidates.find(
      (box) =>
        box.left >= 0 && box.right <= width && !occupiedBoxes.some((other) => boxesOverlap(box, other)),
    );
    if (!label) continue;
    occupiedBoxes.push(label);
    labels.push({
      key: circle.records[0].number,
      text: label.text,
      x: circle.x,
      y: transform.invertY(bottom + FONT_SIZE_PX),
    });
    if (labels.length === MAX_LABEL_COUNT) break;
  }
  return labels;
}
