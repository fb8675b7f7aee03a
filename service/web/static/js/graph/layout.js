// Incremental graph layout. Unchanged entities keep their positions.

export const DOT_RADIUS = 4;
const DOT_SPACING = 14; // between adjacent records of an entity
const CIRCLE_GAP = 2.5;
const LABEL_GAP = 15;
const MIN_LABELLED_RADIUS = 30;
const MAX_LABELLED_ENTITIES = 60;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

export class Layout {
  /** Maps a record number to its coordinates and the centre of its entity. */
  positions = new Map();
  signature = "";

  constructor(graph, grouped, aspect) {
    Object.assign(this, {
      grouped,
      aspect,
      labelled: grouped && graph.entities.length <= MAX_LABELLED_ENTITIES,
    });
  }

  canReuse(graph, grouped) {
    const tooManyLabels = this.labelled && graph.entities.length > 2 * MAX_LABELLED_ENTITIES;
    return grouped === this.grouped && this.positions.size > 0 && !tooManyLabels;
  }

  /** Update `positions`. Return the entity circles, or an empty list when records are not grouped. */
  arrangeGraph(graph) {
    const members = graph.entities.map((entity) => entity.records.map((record) => record.number));
    const signature = JSON.stringify([members.map(String).sort(), !this.grouped && graph.edges]);
    const changed = signature !== this.signature;
    this.signature = signature;
    if (this.grouped) return this.arrangeGroups(graph, changed);
    if (changed) this.arrangeByForces(members.flat(), graph.edges);
    return [];
  }

  arrangeGroups(graph, changed) {
    const circles = graph.entities.map((entity) => {
      const offsets = computeMemberOffsets(entity.records.length);
      const radius =
        d3.max(offsets, ([x, y]) => Math.hypot(x, y)) + DOT_RADIUS + (offsets.length > 1 ? 4 : 1);
      const r = this.labelled ? Math.max(radius + LABEL_GAP, MIN_LABELLED_RADIUS) : radius + CIRCLE_GAP;
      return { ...entity, offsets, radius, r, ...this.findPreviousCentre(entity) };
    });
    if (!circles.some((circle) => "x" in circle)) this.packCircles(circles);
    for (const circle of circles)
      if (!("x" in circle)) Object.assign(circle, findFreePosition(circles, circle.entity));
    if (changed)
      runSimulation(
        d3.forceSimulation(circles).force("collide", d3.forceCollide((circle) => circle.r).iterations(2)),
        60,
      );
    this.positions = new Map(
      circles.flatMap(({ records, offsets, x, y }) =>
        records.map(({ number }, index) => [
          number,
          { x: x + offsets[index][0], y: y + offsets[index][1], centre: { x, y } },
        ]),
      ),
    );
    return circles;
  }

  /** Return the most common previous centre among the entity's `records`. */
  findPreviousCentre({ records }) {
    const centres = records.map(({ number }) => this.positions.get(number)?.centre).filter(Boolean);
    return d3.greatest(d3.group(centres, ({ x, y }) => `${x} ${y}`).values(), (group) => group.length)?.[0];
  }

  /** Pack `circles` in an ellipse with the aspect ratio of the canvas, largest at the centre. */
  packCircles(circles) {
    const stretch = Math.sqrt(this.aspect);
    for (const circle of d3.packSiblings(d3.sort(circles, (circle) => -circle.r))) {
      circle.x *= stretch;
      circle.y /= stretch;
    }
  }

  /** Force-directed layout in which only matching `edges` attract. */
  arrangeByForces(numbers, edges) {
    const isFirstLayout = !this.positions.size;
    const nodes = numbers.map((number) => ({ number, ...this.positions.get(number) }));
    const links = edges.filter(isMatch).map(({ left, right }) => ({ source: left, target: right }));
    const forces = d3
      .forceSimulation(nodes)
      .alpha(isFirstLayout ? 1 : 0.1)
      .force(
        "links",
        d3
          .forceLink(links)
          .id((node) => node.number)
          .distance(0.8 * DOT_SPACING)
          .iterations(2),
      )
      .force("charge", d3.forceManyBody().strength(-14))
      .force("collide", d3.forceCollide(DOT_RADIUS + 1))
      .force("x", d3.forceX().strength(0.16 / Math.sqrt(this.aspect)))
      .force("y", d3.forceY().strength(0.16 * Math.sqrt(this.aspect)));
    runSimulation(forces, isFirstLayout ? 140 : 30);
    this.positions = new Map(nodes.map(({ number, x, y }) => [number, { x, y }]));
  }
}

/** Return yes / (yes + no), the edge probability of the paper, or undefined if both are 0. */
export const computeYesFraction = ({ yes, no }) => (yes + no ? yes / (yes + no) : undefined);
export const isMatch = (edge) => computeYesFraction(edge) > 0.5;

const runSimulation = (simulation, ticks) => simulation.stop().tick(ticks);

/** Return `size` offsets from the centre: a ring for up to 7, otherwise a phyllotaxis spiral. */
function computeMemberOffsets(size) {
  const ringRadius = size === 1 ? 0 : DOT_SPACING / 2 / Math.sin(Math.PI / size);
  return d3
    .range(size)
    .map((index) =>
      size <= 7
        ? d3.pointRadial((2 * Math.PI * (index + 0.5)) / size, ringRadius)
        : d3.pointRadial(index * GOLDEN_ANGLE, 0.58 * DOT_SPACING * Math.sqrt(index + 0.5)),
    );
}

/** Return the random candidate position that is farthest from all positioned `circles`. */
function findFreePosition(circles, seed) {
  const positioned = circles.filter((circle) => "x" in circle);
  const random = d3.randomLcg(seed);
  const createInterpolator = (axis) =>
    d3.interpolateNumber(...d3.extent(positioned, (circle) => circle[axis]));
  const [interpolateX, interpolateY] = [createInterpolator("x"), createInterpolator("y")];
  const candidates = d3.range(80).map(() => ({ x: interpolateX(random()), y: interpolateY(random()) }));
  return d3.greatest(candidates, (candidate) =>
    d3.min(positioned, ({ x, y, r }) => Math.hypot(x - candidate.x, y - candidate.y) - r),
  );
}
