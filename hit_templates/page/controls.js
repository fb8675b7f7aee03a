// Buttons and keys. A key clicks its button, so both share one enabled state.

const help = $("#help");

/** Call `action` on a click, ignoring the second click of a double click: it would answer an unseen pair. */
function addSingleClickListener(button, action) {
  button.addEventListener("click", ({ detail }) => detail < 2 && action());
}

for (const button of $("#verdicts").children) {
  addSingleClickListener(button, () => {
    if (view.name !== "pair") return;
    button.animate({ backgroundColor: ["var(--accent-wash)", "var(--surface)"] }, 350);
    recordVerdict(button.value);
  });
}
addSingleClickListener($("#finish"), () => submitTask());
$("#back").addEventListener("click", () => goToPair(pairIndex - 1));
$("#forward").addEventListener("click", () => goToPair(pairIndex + 1));
$("#open-help").addEventListener("click", () => help.showModal());
$("#help .close").addEventListener("click", () => help.close());
$("#hand-in")?.addEventListener("click", () => submitTask({ stop: true }));

const clickSelector = (selector) => () => $(selector)?.click();
const VERDICT_KEYS = Object.fromEntries(
  [...$("#verdicts").children].flatMap((button, index) =>
    [button.getAttribute("aria-keyshortcuts").toLowerCase(), index + 1].map((key) => [key, () => button.click()]),
  ),
);
const PAGE_KEYS = {
  ...VERDICT_KEYS,
  arrowleft: clickSelector("#back"),
  backspace: clickSelector("#back"),
  arrowright: clickSelector("#forward"),
  i: clickSelector("#open-help"),
  z: clickSelector("#stage .picture"),
  p: playNext,
};
const HELP_KEYS = { i: () => help.close() };
const ZOOM_KEYS = {
  ...VERDICT_KEYS,
  z: () => zoom.dialog.close(),
  "+": clickSelector("#zoom-in"),
  "=": clickSelector("#zoom-in"),
  "-": clickSelector("#zoom-out"),
  arrowleft: () => zoom.pan(-1, 0),
  arrowright: () => zoom.pan(1, 0),
  arrowup: () => zoom.pan(0, -1),
  arrowdown: () => zoom.pan(0, 1),
};

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target instanceof HTMLMediaElement && key.startsWith("arrow")) return; // those seek
  if (event.repeat && (key === "enter" || key in VERDICT_KEYS)) return event.preventDefault();
  const action = (help.open ? HELP_KEYS : zoom.dialog.open ? ZOOM_KEYS : PAGE_KEYS)[key];
  if (!action) return;
  event.preventDefault();
  action();
});

if (!task.preview) focus(); // an iframe gets no key events until it has focus
