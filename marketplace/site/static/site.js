// Navigation between tasks. Pages are swapped into the document, which is faster than a full load.

const RETRY_MS = 3000;
const LIST_REFRESH_MS = 5000;
const WARNING_SECONDS = 60;
const OVERLAY_DELAY_MS = 150; // lets a loaded task post `perc:nothing-left` first
const MAX_OVERLAY_MS = 2000;

const $ = (selector) => document.querySelector(selector);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Fetch and parse `url`, retrying on network errors and 5xx responses. */
async function fetchPage(url, options) {
  for (;;) {
    try {
      const response = await fetch(url, options);
      if (response.status < 500) {
        const page = new DOMParser().parseFromString(await response.text(), "text/html");
        const resolvedUrl = response.headers.get("Content-Location") ?? response.url;
        return { ok: response.ok, url: response.ok ? resolvedUrl : location.href, page };
      }
    } catch {
      // Network error: retry after the delay below.
    }
    await sleep(RETRY_MS);
  }
}

const postForm = (form, fields = {}) =>
  fetchPage($(form).action, {
    method: "POST",
    headers: { Prefer: "return=representation" },
    body: new URLSearchParams(fields),
  });
const getPageText = (page) => page.querySelector("main")?.textContent;
const getPageKind = (page) => page.querySelector("main")?.dataset.page;

/** Swap in `page` but reuse the iframe, since a new sandboxed frame can start a new browser process. */
function swapKeepingFrame(page) {
  $("iframe").contentWindow.location.replace(page.querySelector("iframe").src);
  for (const part of [".bar", ".banner"]) $(part).replaceWith(page.querySelector(part));
  Object.assign($("main").dataset, page.querySelector("main").dataset);
  $("main").removeAttribute("aria-busy");
}

/** Swap in `page` behind the waiting page, so that a task with no pairs does not flicker into view. */
function swapBehindOverlay(page) {
  const overlay = Object.assign(document.createElement("div"), { className: "overlay", inert: true });
  overlay.append(...document.body.children);
  document.body.replaceWith(page.body);
  document.body.append(overlay);
  const loaded = new Promise((resolve) => $("iframe").addEventListener("load", resolve));
  Promise.race([loaded.then(() => sleep(OVERLAY_DELAY_MS)), sleep(MAX_OVERLAY_MS)]).then(() => {
    if (!$("main").ariaBusy) overlay.remove();
  });
}

function showPage({ url, page }) {
  history.replaceState(null, "", url);
  document.title = page.title;
  const previousKind = getPageKind(page) === "assignment" && getPageKind(document);
  if (previousKind === "assignment") swapKeepingFrame(page);
  else if (previousKind === "waiting") swapBehindOverlay(page);
  else document.body.replaceWith(page.body);
  initPage();
}

/** Call `request` every `ms` until it returns a page with other text, then show that page. */
async function pollUntilChanged(request, ms) {
  for (;;) {
    await sleep(ms);
    if (document.hidden) continue; // accepting for an absent worker would block the HIT for others
    const result = await request();
    if (getPageText(result.page) !== getPageText(document)) return showPage(result);
  }
}

function formatDuration(seconds) {
  const padTwoDigits = (number) => String(number).padStart(2, "0");
  const minutes = Math.floor(seconds / 60);
  if (minutes >= 48 * 60) return `${Math.floor(minutes / (24 * 60))} days`;
  if (minutes >= 60) return `${Math.floor(minutes / 60)} h ${padTwoDigits(minutes % 60)} min`;
  return `${minutes}:${padTwoDigits(seconds % 60)}`;
}

function startCountdown(secondsLeft) {
  const deadline = Date.now() + secondsLeft * 1000;
  const timer = $("[role=timer]");
  const tick = () => {
    if (!timer.isConnected) return;
    const seconds = Math.max(0, Math.ceil((deadline - Date.now()) / 1000));
    timer.textContent = formatDuration(seconds);
    timer.classList.toggle("expiring", seconds < WARNING_SECONDS);
    $(".banner").hidden = seconds > 0;
    setTimeout(tick, 1000);
  };
  tick();
}

function initAssignmentPage() {
  const frame = $("iframe");
  const focusFrame = () => frame.contentWindow.focus();
  frame.onload = focusFrame;
  $("#last").addEventListener("change", focusFrame);
  focusFrame();
  startCountdown(Number($("main").dataset.secondsLeft));
}

async function handleFrameMessage({ source, data }) {
  const main = $("main[data-page=assignment]:not([aria-busy])");
  if (!main || source !== $("iframe")?.contentWindow) return;
  const submitted = ["perc:submit", "perc:submitted"].includes(data?.type);
  if (!submitted && data?.type !== "perc:nothing-left") return;
  main.setAttribute("aria-busy", "true");
  if (data.type === "perc:submit") {
    const { ok } = await fetchPage(main.dataset.submit, { method: "POST", body: new URLSearchParams(data.fields) });
    if (!ok) return showPage(await fetchPage(location.href)); // the reloaded page explains the failure
  }
  if (!submitted) await postForm("form.return", { discard: "1" });
  if (data.stop || $("#last").checked) showPage(await fetchPage(main.dataset.tasks));
  else showPage(await (submitted ? postForm("form.accept") : fetchPage(main.dataset.waiting)));
}

function initPage() {
  const kind = getPageKind(document);
  if (kind === "assignment") initAssignmentPage();
  if (kind === "waiting") pollUntilChanged(() => postForm("form.accept"), RETRY_MS);
  if (kind === "empty") pollUntilChanged(() => fetchPage(location.href), LIST_REFRESH_MS);
}

// Registered before the body is parsed, because the frame can post a message as soon as it exists.
addEventListener("message", handleFrameMessage);
addEventListener("DOMContentLoaded", initPage);
