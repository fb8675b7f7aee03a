// View state: a pair, waiting for pairs, the confirmation before submitting, or the empty task.

const AUTO_SUBMIT_DELAY_MS = 2000; // between the last answer and submitting
const POLL_INTERVAL_MS = 400;
const TOP_UP_TIMEOUT_MS = 5000; // wait for more pairs before submitting a partly filled HIT
const FIRST_PAIR_TIMEOUT_MS = 20_000;
const FINAL_SAVE_TIMEOUT_MS = 1500;
const DEADLINE_MARGIN_SECONDS = 20; // submit this long before the provider's deadline
const MAX_METER_SEGMENTS = 25;

const task = JSON.parse($("#task").textContent);
const answers = new Answers(task, refreshControls);
// A session (Prolific's, or the owner's) has no form to submit, so its drafts are the only record of the work.
const isSession = !task.preview && !task.submit_fields;

let pairIndex = 0; // of the displayed pair; equals the pair count in the other views
let view = {}; // replaced on every transition, so async code can detect that it is stale
let cardCache = new Map(); // the current and next pair, so that media preload

const getVerdictLabel = (verdict) => $(`#verdicts [value=${verdict}] span`).textContent;
const getPairCount = () => (answers.more ? task.size : answers.pairs.length);

const formatCount = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function describeOwnerProgress() {
  const { progress } = answers;
  const parts = [`${formatCount(progress.answers, "answer")} by you`];
  if (progress.duplicates !== null) {
    parts.push(`${formatCount(progress.duplicates, "duplicate")} in ${formatCount(progress.records, "record")}`);
  }
  if (progress.review_count) parts.push(`${progress.review_count}${progress.is_review_truncated ? "+" : ""} to review`);
  return parts.join(" · ");
}

function showView(name, content, announcement, extras = {}) {
  view = { name, since: performance.now(), ...extras };
  zoom.dialog.close();
  $("#stage").replaceChildren(content);
  $("#announcement").textContent = announcement;
  scrollTo(0, 0);
  refreshControls();
  if (view.finish) $("#finish").focus({ preventScroll: true });
  return view;
}

function showNotice(name, sign, title, text, extras) {
  const parts = [
    createElement("span", { className: `sign ${name}`, ariaHidden: "true" }, sign),
    createElement("h2", {}, title),
  ];
  const card = createElement("div", { className: "card notice" }, ...parts, createElement("p", {}, text));
  return showView(name, card, `${title}. ${text}`, extras);
}

/** Update the progress bar, buttons and warning from the current state. */
function refreshControls() {
  const { name, finish, counting } = view;
  const answer = answers.getAnswer(answers.pairs[pairIndex]);
  const answeredCount = answers.answeredPairs.length;
  if (name === "waiting" && answers.pairs[pairIndex]) return goToPair(pairIndex);
  if (answers.rejection && !["ended", "submitting"].includes(name)) return showEnded();

  $("#progress").hidden = name === "ended" || !(answers.pairs.length || task.owner);
  $("#meter").hidden = Boolean(task.owner);
  $("#count").textContent = task.owner
    ? describeOwnerProgress()
    : `${name === "pair" ? pairIndex + 1 : answeredCount} of ${getPairCount()}`;
  $("#meter").style.setProperty("--done", answeredCount / getPairCount() || 0);
  $("#meter").style.setProperty("--segments", getPairCount() <= MAX_METER_SEGMENTS ? getPairCount() : 1);

  $("#back").disabled = pairIndex === 0 || ["submitting", "ended"].includes(name);
  $("#forward").disabled = name !== "pair" || !answer;
  $("#verdicts").hidden = Boolean(finish) || ["nothing", "ended"].includes(name);
  for (const button of $("#verdicts").children) {
    button.ariaDisabled = String(name !== "pair"); // a disabled button would lose the focus
    button.ariaPressed = String(name === "pair" && button.value === answer);
  }
  $("#finish").hidden = !finish;
  $("#finish").disabled = name === "submitting";
  $("#finish").classList.toggle("counting", Boolean(counting));
  $("#finish span").textContent = finish ?? "";
  if ($("#hand-in")) $("#hand-in").disabled = task.preview || name !== "pair" || !answeredCount;

  const offline = isSession ? "Your latest answers are not saved yet." : "You can carry on.";
  const warning = answers.offline ? `Reconnecting… ${offline}` : "";
  if ($("#warning").textContent !== warning) $("#warning").textContent = warning;
  setTimeout(prerenderCards);
}

function getCard(pair) {
  if (!cardCache.has(pair)) cardCache.set(pair, renderPair(answers.columns, pair));
  return cardCache.get(pair);
}

function prerenderCards() {
  cardCache = new Map(answers.pairs.slice(pairIndex, pairIndex + 2).map((pair) => [pair, getCard(pair)]));
}

/** Show pair `index`. `answered` is the verdict just given, if any; it enables auto-submit at the end. */
function goToPair(index, answered) {
  const pair = answers.pairs[(pairIndex = index)];
  if (!pair) return answers.more ? waitForMore(answered) : showEnd(answered);
  const previousAnswer = answers.getAnswer(pair) ? `You answered: ${getVerdictLabel(answers.getAnswer(pair))}.` : "";
  const position = `${answered ? `${getVerdictLabel(answered)}. ` : ""}Pair ${pairIndex + 1}${task.owner ? "" : ` of ${getPairCount()}`}.`;
  showView("pair", getCard(pair), `${position} ${previousAnswer} ${describePair(answers.columns, pair)}`);
}

function recordVerdict(verdict) {
  answers.setAnswer(answers.pairs[pairIndex], verdict, (performance.now() - view.since) / 1000);
  $("#instructions")?.classList.add("brief");
  goToPair(pairIndex + 1, verdict);
}

async function waitForMore(answered) {
  const currentView = showNotice("waiting", "", "Finding the next pair", "This takes only a moment.");
  const timeout = isSession || !pairIndex ? FIRST_PAIR_TIMEOUT_MS : TOP_UP_TIMEOUT_MS;
  const deadline = task.owner ? Infinity : currentView.since + timeout;
  // A session that has lost its connection cannot finish either, so it waits for that to return.
  while (view === currentView && answers.more && (performance.now() < deadline || (isSession && answers.offline))) {
    answers.sync();
    await sleep(POLL_INTERVAL_MS);
  }
  if (view === currentView) showEnd(answered);
}

async function showEnd(answered) {
  if (task.owner) {
    const text = task.notice ?? "No other pair is worth your time for now.";
    return showNotice("end", "✓", "No more questions", text, { finish: "See the result" });
  }
  const count = answers.answeredPairs.length;
  if (!count) return showNothingLeft();
  if (task.preview) {
    return showNotice("end", "✓", "That is the whole preview", "No answer was sent.", { finish: "Start again" });
  }
  const title = count === 1 ? "1 pair answered" : `All ${count} pairs answered`;
  const text = `Your last answer was “${getVerdictLabel(answers.getAnswer(answers.answeredPairs.at(-1)))}”. Go back to change it.`;
  const currentView = showNotice("end", "✓", title, text, {
    finish: answered ? "Submit now" : "Submit",
    counting: answered,
  });
  if (!answered) return;
  await sleep(AUTO_SUBMIT_DELAY_MS);
  if (view === currentView && !$("#help").open) submitTask();
}

function showNothingLeft() {
  const title = task.notice ?? "There are no pairs for you right now";
  if (isSession && !task.notice) showNotice("nothing", "–", title, "Thank you for coming.", { finish: "Finish" });
  else showNotice("nothing", "–", title, "Please return this task. Thank you for your help.");
  // The marketplace discards the task, which must not happen to a revoked worker's saved answers.
  if (!task.notice) parent.postMessage({ type: "perc:nothing-left" }, "*");
}

/** The server accepts no more drafts. A revoked worker whose provider pays only on submission can still submit. */
function showEnded() {
  const canSubmit = answers.isForbidden && !task.pays_partial_work;
  const text = answers.isForbidden && task.pays_partial_work ? "The answers that you saved before still count." : "";
  showNotice("ended", "–", answers.rejection, text, canSubmit ? { finish: "Submit your answers" } : {});
}

/** Submit the answers given so far. `stop` also asks PERC's marketplace not to open another task. */
async function submitTask({ stop = false } = {}) {
  if (view.name === "submitting") return;
  if (task.preview) {
    answers.drafts = {};
    return goToPair(0);
  }
  showNotice("submitting", "✓", "Submitting", "Please keep this page open.", { finish: view.finish ?? "Submit" });
  if (isSession) {
    await answers.flush();
    return location.replace(task.submit_url);
  }
  await Promise.race([answers.flush(), sleep(FINAL_SAVE_TIMEOUT_MS)]);
  const verdicts = answers.answeredPairs.map((pair) => [pair.field, answers.getAnswer(pair)]);
  const fields = [...Object.entries(task.submit_fields), ...verdicts];
  // Our own marketplace posts the form for us, which saves loading its reply between two HITs.
  if (window.name === "perc-marketplace") return parent.postMessage({ type: "perc:submit", fields, stop }, "*");
  const inputs = fields.map(([name, value]) => createElement("input", { type: "hidden", name, value }));
  document.body.appendChild(createElement("form", { method: "post", action: task.submit_url }, ...inputs)).submit();
}

// Time spent in another tab is not time spent on the pair.
let hiddenSince = 0;
document.addEventListener("visibilitychange", () => {
  if (document.hidden) hiddenSince = performance.now();
  else view.since += performance.now() - Math.max(hiddenSince, view.since);
});

document.body.style.setProperty("--auto-submit-delay", `${AUTO_SUBMIT_DELAY_MS}ms`);
// Work that is not submitted in time would go unpaid. After a reload, the drafts' times show what was used.
if (task.seconds_allowed && !task.pays_partial_work) {
  const usedSeconds = Object.values(task.drafts).reduce((sum, draft) => sum + (draft.seconds ?? 0), 0);
  const delay = 1000 * (task.seconds_allowed - usedSeconds - DEADLINE_MARGIN_SECONDS);
  setTimeout(() => answers.answeredPairs.length && view.name !== "ended" && submitTask({ stop: true }), delay);
}

const firstUnanswered = answers.pairs.findIndex((pair) => !answers.getAnswer(pair));
goToPair(firstUnanswered < 0 ? answers.pairs.length : firstUnanswered);
