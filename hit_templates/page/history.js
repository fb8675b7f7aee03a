// Lists a person's stored answers, and posts a correction when another verdict is chosen.

const VERDICT_LABELS = { same: "Same", different: "Different", unsure: "Can’t tell" };
const task = JSON.parse($("#task").textContent);

/** Post `answer` for `field`. Returns an error message, or null if it was saved. */
async function postRevision(field, answer) {
  try {
    const response = await fetch(location.pathname, { method: "POST", body: JSON.stringify({ field, answer }) });
    return response.ok ? null : (await response.json()).error;
  } catch {
    return "Not saved: the connection failed. Try again.";
  }
}

function renderEntry(pair, index) {
  const status = createElement("p", { role: "status" });
  const buttons = Object.entries(VERDICT_LABELS).map(([value, label]) => createElement("button", { value }, label));
  const markSelected = (answer) => buttons.forEach((button) => (button.ariaPressed = String(button.value === answer)));
  let pendingRequest = Promise.resolve(); // corrections of one pair are sent in order
  for (const button of buttons) {
    button.onclick = () => {
      pendingRequest = pendingRequest.then(async () => {
        const error = await postRevision(pair.field, button.value);
        if (!error) markSelected(button.value);
        status.textContent = error ?? `Saved as “${button.textContent}”.`;
        status.classList.toggle("failed", Boolean(error));
      });
    };
  }
  markSelected(task.answers[pair.field]);
  const verdicts = createElement("div", { className: "verdicts", role: "group", ariaLabel: "Your answer" }, ...buttons);
  return createElement("article", { ariaLabel: `Pair ${index + 1}` }, renderPair(task.columns, pair), verdicts, status);
}

$("#history").append(...task.pairs.map(renderEntry));
