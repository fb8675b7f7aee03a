// Renders one pair. A cell is text, or { kind, url } for an image, video or sound.

const SIDES = ["A", "B"];
const COLLAPSE_CHARACTERS = 600;
const COLLAPSE_LINES = 8;
const DENSE_MARK_CHARACTERS = 120; // with more than this marked in a row, the marks are drawn lighter

const isText = (cell) => typeof cell === "string";
const isBlank = (cell) => isText(cell) && !cell.trim();
const isVisual = (cell) => !isText(cell) && cell.kind !== "audio";
const isLong = (cell) =>
  isText(cell) && (cell.length > COLLAPSE_CHARACTERS || cell.split("\n").length > COLLAPSE_LINES);

/** Return { name, cells } for each column that is non-blank in either record. */
function getNonBlankRows(columns, { left, right }) {
  const rows = columns.map((name, index) => ({ name, cells: [left[index], right[index]] }));
  return rows.filter(({ cells }) => !cells.every(isBlank));
}

function renderText(text, ranges) {
  const block = createElement("div", { className: "text", dir: "auto" });
  let offset = 0;
  for (const { start, end } of ranges) {
    block.append(text.slice(offset, start), createElement("mark", {}, text.slice(start, end)));
    offset = end;
  }
  block.append(text.slice(offset));
  return block;
}

function renderMedia({ kind, url }, label) {
  let container, source;
  if (kind === "image") {
    source = createElement("img", { src: url, alt: label, draggable: false });
    container = createElement("button", { className: "picture loading", ariaLabel: `Enlarge ${label}` }, source);
    source.onload = () => container.classList.remove("loading");
    container.onclick = () => zoom.open(container.closest("tr"));
  } else {
    container = source = createElement(kind, {
      src: url,
      controls: true,
      preload: "auto",
      playsInline: true,
      ariaLabel: label,
    });
    // The event comes late, when a second key press may already have moved on to the next player.
    source.onplay = () => source.paused || getPlayers().forEach((other) => other !== source && other.pause());
  }
  source.onerror = () =>
    container.replaceWith(createElement("p", { className: "broken" }, `This ${kind} could not be loaded.`));
  return container;
}

function renderRow({ name, cells }) {
  const comparable = cells.every((cell) => isText(cell) && !isBlank(cell));
  const marks = comparable ? findDifferences(cells) : [[], []];
  const heading = createElement("th", { scope: "row" }, createElement("bdi", {}, name));
  const row = createElement("tr", {}, heading);
  row.classList.toggle("visual", cells.some(isVisual));
  row.classList.toggle(
    "dense",
    marks.flat().reduce((sum, { start, end }) => sum + end - start, 0) > DENSE_MARK_CHARACTERS,
  );
  cells.forEach((cell, side) => {
    const box = row.appendChild(createElement("td"));
    box.dataset.side = SIDES[side];
    if (isBlank(cell)) box.append(createElement("span", { className: "blank" }, "not given"));
    else box.append(isText(cell) ? renderText(cell, marks[side]) : renderMedia(cell, `${name} of ${SIDES[side]}`));
  });
  if (cells.some(isLong)) {
    row.classList.add("collapsed");
    const toggle = heading.appendChild(createElement("button", { className: "link" }, "Show all"));
    toggle.onclick = () => (toggle.textContent = row.classList.toggle("collapsed") ? "Show all" : "Show less");
  }
  return row;
}

function renderPair(columns, pair) {
  const rows = getNonBlankRows(columns, pair);
  if (!rows.length) return createElement("p", { className: "card notice" }, "Both of these records are blank.");
  const headings = [createElement("span", { className: "visually-hidden" }, "Field"), ...SIDES];
  const head = createElement("tr", {}, ...headings.map((text) => createElement("th", { scope: "col" }, text)));
  const table = createElement(
    "table",
    {},
    createElement("thead", {}, head),
    createElement("tbody", {}, ...rows.map(renderRow)),
  );
  table.classList.toggle("lone", rows.length === 1 && rows[0].cells.every(isVisual));
  return createElement("div", { className: "card" }, table);
}

/** Return a short text summary of `pair` for screen readers. */
function describePair(columns, pair) {
  const describeCell = (cell) => (isBlank(cell) ? "not given" : isText(cell) ? cell.slice(0, 120) : cell.kind);
  const rows = getNonBlankRows(columns, pair).slice(0, 8);
  return rows.map(({ name, cells }) => `${name}: ${cells.map(describeCell).join(", against ")}.`).join(" ");
}

const getPlayers = () => [...document.querySelectorAll("video, audio")];

/** Play the first, then the second, then neither. */
function playNext() {
  const all = getPlayers();
  const playing = all.findIndex((player) => !player.paused);
  all[playing]?.pause();
  all[playing + 1]?.play().catch(() => {}); // it rejects if the worker moves on first
}
