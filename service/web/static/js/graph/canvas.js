// SVG rendering of the graph: entities as circles, records as dots, answers and questions as edges.

import { renderIconButton } from "../components/blocks.js";
import { h, svg } from "../dom.js";
import { formatEntityCount, formatPlural } from "../format.js";
import { placeLabels } from "./labels.js";
import { DOT_RADIUS, Layout, computeYesFraction, isMatch } from "./layout.js";

const MARGIN = 24;
const MAX_FIT_SCALE = 2.4;

const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

const getTruthColour = (truth) => d3.hcl((truth * 137.508) % 360, 58, 52 + 9 * (truth % 3)).formatHex();

/** `handlers` has hover(event, { numbers, entity, pair }), leave(), entity(entity) and pair(pair). */
export function createGraphCanvas(handlers) {
  const canvas = svg("svg", { role: "img", onpointerleave: handlers.leave });
  const viewport = d3.select(canvas).append("g");
  const layers = Object.fromEntries(
    ["hulls", "edges", "questions", "dots", "labels"].map((name) => [
      name,
      viewport.append("g").attr("class", name),
    ]),
  );
  let layout, bounds, recordsByNumber;
  let circles = [];
  let userHasZoomed = false; // disables automatic fitting

  const zoom = d3
    .zoom()
    .scaleExtent([0.1, 10])
    // Leave unmodified wheel events and one-finger gestures to page scrolling.
    .filter((event) =>
      event.type === "wheel"
        ? event.ctrlKey || event.metaKey
        : event.touches
          ? event.touches.length > 1
          : !event.button,
    )
    .on("zoom", ({ transform, sourceEvent }) => {
      viewport.attr("transform", transform).style("--scale", transform.k);
      userHasZoomed ||= Boolean(sourceEvent);
      handlers.leave();
    })
    .on("end", drawLabels);
  const view = d3.select(canvas).call(zoom).on("dblclick.zoom", null);
  const withTransition = (selection) =>
    reducedMotion.matches ? selection : selection.transition().duration(450);

  function drawLabels() {
    const labels = placeLabels(circles, d3.zoomTransform(canvas), element.clientWidth, element.clientHeight);
    joinLayer(
      "labels",
      "text",
      labels,
      (label) => label.key,
      (text) => text.attr("x", (label) => label.x).attr("y", (label) => label.y),
    ).text((label) => label.text);
  }

  function fitView(target = view) {
    const { clientWidth: width, clientHeight: height } = element;
    if (!bounds || !width) return;
    const [[left, right], [top, bottom]] = bounds;
    const scale = Math.min(
      MAX_FIT_SCALE,
      (width - MARGIN) / (right - left),
      (height - MARGIN) / (bottom - top),
    );
    userHasZoomed = false;
    target.call(
      zoom.transform,
      d3.zoomIdentity
        .translate(width / 2, height / 2)
        .scale(scale)
        .translate(-(left + right) / 2, -(top + bottom) / 2),
    );
  }

  function zoomBy(factor) {
    userHasZoomed = true;
    withTransition(view).call(zoom.scaleBy, factor);
  }

  const element = h(
    "div.canvas",
    canvas,
    h(
      "div.zoom",
      renderIconButton("plus", "Zoom in", () => zoomBy(1.6)),
      renderIconButton("minus", "Zoom out", () => zoomBy(1 / 1.6)),
      renderIconButton("fit", "Fit the graph", () => fitView(withTransition(view))),
    ),
  );
  new ResizeObserver(() => userHasZoomed || fitView()).observe(element);

  /** Join `data` to `layer`. Existing elements transition to their position; new ones start there. */
  function joinLayer(layer, tag, data, key, setPosition) {
    return layers[layer]
      .selectChildren(tag)
      .data(data, key)
      .join(
        (enter) => enter.append(tag).call(setPosition),
        (update) => update.call((existing) => setPosition(withTransition(existing))),
      );
  }

  function joinPairs(layer, pairs, buildPath) {
    const setPosition = (groups) => groups.selectAll("path").attr("d", buildPath);
    const groups = layers[layer].selectChildren("g").data(pairs, ({ left, right }) => `${left} ${right}`);
    const added = groups.enter().append("g");
    for (const part of ["hit-area", "line"]) added.append("path").attr("class", part);
    setPosition(added);
    setPosition(withTransition(groups));
    groups.exit().remove();
    return added
      .merge(groups)
      .on("pointerenter", (event, pair) => handlers.hover(event, { numbers: [pair.left, pair.right], pair }))
      .on("pointerleave", handlers.leave)
      .on("click", (_, pair) =>
        handlers.pair({ left: recordsByNumber.get(pair.left), right: recordsByNumber.get(pair.right) }),
      );
  }

  /** Draw `graph`. `resetLayout` discards the previous positions. */
  element.show = (graph, { grouped, questions, resetLayout }) => {
    resetLayout ||= !layout?.canReuse(graph, grouped);
    if (resetLayout) layout = new Layout(graph, grouped, element.clientWidth / element.clientHeight || 1);
    circles = layout.arrangeGraph(graph);
    const getPosition = (number) => layout.positions.get(number);
    const records = graph.entities.flatMap((entity) =>
      entity.records.map((record) => ({ ...record, entity })),
    );
    recordsByNumber = d3.index(records, (record) => record.number);
    const getCircleKey = (circle) => circle.records[0].number;

    joinLayer(
      "hulls",
      "circle",
      circles.filter((circle) => circle.size > 1),
      getCircleKey,
      (hull) =>
        hull
          .attr("cx", (circle) => circle.x)
          .attr("cy", (circle) => circle.y)
          .attr("r", (circle) => circle.radius),
    ).on("click", (_, circle) => handlers.entity(circle));
    drawLabels();
    joinPairs("edges", graph.edges.filter(isMatch), ({ left, right }) =>
      buildCurvePath(getPosition(left), getPosition(right), 0),
    ).style("--agreement", (edge) => 2 * computeYesFraction(edge) - 1);
    joinPairs("questions", questions ? graph.questions : [], ({ left, right }) =>
      buildCurvePath(getPosition(left), getPosition(right), 0.16),
    );
    joinLayer(
      "dots",
      "circle",
      records,
      (record) => record.number,
      (dot) =>
        dot
          .attr("cx", ({ number }) => getPosition(number).x)
          .attr("cy", ({ number }) => getPosition(number).y),
    )
      .attr("r", DOT_RADIUS)
      .attr("fill", ({ truth }) => (truth === null ? null : getTruthColour(truth)))
      .on("pointerenter", (event, { number, entity }) => handlers.hover(event, { numbers: [number], entity }))
      .on("pointerleave", handlers.leave)
      .on("click", (_, record) => handlers.entity(record.entity));
    canvas.ariaLabel = `A graph of ${formatPlural(records.length, "record")} in ${formatEntityCount(graph.entities.length)}. The lists beside it hold the same.`;

    if (!records.length) return;
    const padding = layout.labelled ? 30 : 12;
    const extents = ["x", "y"].map((axis) =>
      d3.extent(layout.positions.values(), (position) => position[axis]),
    );
    const exceedsBounds =
      resetLayout ||
      extents.some(
        ([low, high], axis) => low - DOT_RADIUS < bounds[axis][0] || high + DOT_RADIUS > bounds[axis][1],
      );
    if (!exceedsBounds) return;
    const hadBounds = Boolean(bounds);
    bounds = extents.map(([low, high]) => [low - padding, high + padding]);
    if (resetLayout || !userHasZoomed) fitView(hadBounds ? withTransition(view) : view);
  };

  /** Dim every entity that contains none of the record `numbers`. An empty list clears the highlight. */
  element.highlight = (numbers) => {
    const isHighlighted = ({ records }) => records.some(({ number }) => numbers.includes(number));
    const dots = layers.dots
      .selectChildren()
      .classed("highlighted", (record) => isHighlighted(record.entity));
    layers.hulls.selectChildren().classed("highlighted", isHighlighted);
    canvas.classList.toggle("dimmed", !dots.filter(".highlighted").empty());
  };

  return element;
}

/** Return a quadratic Bézier path. `curvature` is the control point offset as a fraction of the length. */
function buildCurvePath(from, to, curvature) {
  const [x, y] = [
    (from.x + to.x) / 2 + curvature * (to.y - from.y),
    (from.y + to.y) / 2 - curvature * (to.x - from.x),
  ];
  return `M${from.x},${from.y}Q${x},${y} ${to.x},${to.y}`;
}
