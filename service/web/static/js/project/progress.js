// Long work on the server: background imports, matching and photo analysis.

import { renderMeter, renderNotice } from "../components/blocks.js";
import { h, renderUserText } from "../dom.js";
import { formatCount, formatDuration, formatPercent, formatPlural } from "../format.js";
import { Poller } from "../poller.js";

/** Not announced by screen readers, since it changes with every poll. */
const renderProgressNotice = (text, fraction) =>
  h(
    "div",
    { "data-key": "progress", "aria-live": "off" },
    renderNotice("plain", text, renderMeter(fraction)),
  );

export const isImportPending = (project) => project.upload?.state === "pending";

/** Render the stage of the import or matching that is under way, with an estimate of the time left. */
export function renderWorkNotice(project) {
  const { progress, upload } = project;
  const importText = isImportPending(project) && ["Importing ", renderUserText(upload.name), ". "];
  if (!progress) return importText && renderProgressNotice(importText, 0);
  const { stage, fraction, seconds_left: secondsLeft } = progress;
  const estimate = secondsLeft === null ? "" : `, about ${formatDuration(Math.max(1, secondsLeft))} left`;
  return renderProgressNotice([importText, `${stage}: ${formatPercent(fraction)}${estimate}.`], fraction);
}

export const renderImportFailure = ({ upload }) =>
  upload?.state === "failed" &&
  renderNotice("bad", [renderUserText(upload.name), " was not imported. ", upload.error]);

/** Resolve to the project's `upload` once it is no longer pending, also while the document is hidden. */
export async function waitForImport(page) {
  const poller = new Poller(page.path, () => 1, { pollsWhileHidden: true });
  await new Promise((resolve) =>
    poller.subscribe((project) => project && !isImportPending(project) && resolve()),
  );
  poller.stop();
  await page.poller.notifyEdit();
  return poller.value.upload ?? { state: "failed" }; // null if the records were erased meanwhile
}

export function renderPhotoNotice({ photos }) {
  if (!photos) return null;
  const { total, embedded, failed, message, is_pending: isPending } = photos;
  if (isPending)
    return renderProgressNotice(
      `Analysing photos: ${formatCount(embedded + failed)} of ${formatCount(total)}.`,
      (embedded + failed) / total,
    );
  if (message) return renderNotice("plain", message);
  return (
    failed > 0 &&
    renderNotice(
      "plain",
      `${formatPlural(failed, "photo is", "photos are")} damaged or too large, and not used for matching.`,
    )
  );
}
