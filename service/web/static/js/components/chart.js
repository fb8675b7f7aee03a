// A responsive line chart with a readout of the point nearest to the pointer.

import { h, patchChildren, svg } from "../dom.js";

const MARGIN = { top: 10, right: 16, bottom: 24, left: 46 };

/**
 * Return an element with `show({ label, x, y, series, marker })`. An axis is { format, tick, max, integer }, a series is
 * { name, colour, dashes, points: [[x, y]] }, and the marker is an x.
 */
export function createChart() {
  const element = h("div.chart");
  let config, pointerX;
  element.show = (newConfig) => {
    config = newConfig;
    redrawContent();
  };
  new ResizeObserver(redrawContent).observe(element);

  function redrawContent() {
    const { clientWidth: width, clientHeight: height } = element;
    if (!config || !width) return;
    const points = config.series.flatMap((line) => line.points);
    const [low, high] = d3.extent(points, ([, value]) => value);
    const padding = (high - low) * 0.05 || Math.abs(high) * 0.02 || 1;
    const x = d3.scaleLinear(
      [0, d3.max(points, ([xValue]) => xValue) || 1],
      [MARGIN.left, width - MARGIN.right],
    );
    const y = d3
      .scaleLinear(
        [
          low >= 0 ? Math.max(0, low - padding) : low - padding,
          Math.min(high + padding, config.y.max ?? Infinity),
        ],
        [height - MARGIN.bottom, MARGIN.top],
      )
      .nice(4);
    const buildPath = d3.line(
      ([xValue]) => x(xValue),
      ([, value]) => y(value),
    );
    const xValue = pointerX == null ? config.marker : x.invert(Math.max(MARGIN.left, pointerX));
    const findNearestPoint = (line) =>
      xValue == null
        ? line.points.at(-1)
        : d3.least(line.points.toReversed(), ([pointX]) => Math.abs(pointX - xValue));
    const lines = config.series.map((line) => ({ ...line, point: findNearestPoint(line) }));
    const cursorX = xValue != null && d3.least(lines, ({ point }) => Math.abs(point[0] - xValue)).point[0];
    const getTicks = (scale, axis, tickCount) =>
      scale.ticks(tickCount).filter((tick) => !axis.integer || Number.isInteger(tick));
    const getTickFormatter = (scale, axis, tickCount) => axis.tick ?? scale.tickFormat(tickCount);
    const xTickCount = Math.max(2, width / 110);

    patchChildren(
      element,
      svg(
        "svg",
        {
          width,
          height,
          role: "img",
          "aria-label": config.label,
          onpointermove: trackPointer,
          onpointerleave: trackPointer,
        },
        getTicks(y, config.y, 4).map((tick) => [
          svg("line.rule", { x1: MARGIN.left, x2: width - MARGIN.right, y1: y(tick), y2: y(tick) }),
          svg(
            "text",
            { x: MARGIN.left - 8, y: y(tick) + 4, "text-anchor": "end" },
            getTickFormatter(y, config.y, 4)(tick),
          ),
        ]),
        getTicks(x, config.x, xTickCount).map((tick) =>
          svg(
            "text",
            { x: x(tick), y: height - 4, "text-anchor": "middle" },
            getTickFormatter(x, config.x, xTickCount)(tick),
          ),
        ),
        xValue != null &&
          svg("line.cursor", { x1: x(cursorX), x2: x(cursorX), y1: MARGIN.top, y2: height - MARGIN.bottom }),
        lines.map(({ colour = "var(--accent-text)", dashes, points, point }, index) =>
          svg(
            "g",
            { style: { color: colour } },
            svg("path", { d: buildPath(points), "stroke-dasharray": dashes }),
            svg("circle", { cx: x(point[0]), cy: y(point[1]), r: 3.5 + 0.9 * (lines.length - 1 - index) }),
          ),
        ),
      ),
      pointerX != null &&
        h(
          "div.readout",
          { class: pointerX < width / 2 ? "right" : null },
          h("span.hint", config.x.format(cursorX)),
          lines.map(({ name, point }) => h("div", name, h("strong", config.y.format(point[1])))),
        ),
    );
  }

  function trackPointer(event) {
    pointerX = event.type === "pointerleave" ? null : d3.pointer(event, element)[0];
    redrawContent();
  }

  return element;
}

export const renderLineSwatch = ({ colour, dashes }) =>
  svg(
    "svg.swatch",
    { "aria-hidden": true, style: { color: colour } },
    svg("path", { d: "M0 2H32", "stroke-dasharray": dashes }),
  );
