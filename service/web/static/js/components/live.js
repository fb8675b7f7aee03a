// Views that fetch their own data and refresh when it changes.

import { getErrorMessage, getJson } from "../api.js";
import { h, patchChildren, replaceChildren } from "../dom.js";
import { formatCount } from "../format.js";
import { coalesceCalls } from "../poller.js";
import { renderLoading, renderNotice } from "./blocks.js";

/**
 * After each poll, run `load` if `getVersion()` or the edit count changed; always, if `getVersion` is omitted.
 * A failure calls `onError(message, status)` and is retried after the next poll. Return the refresh function.
 */
export function watchResource(page, { getVersion, load, onError = () => {} }) {
  let loadedVersion;
  const refreshResource = coalesceCalls(async () => {
    const version = JSON.stringify([page.poller.editCount, getVersion?.()]);
    if (page.signal?.aborted || (getVersion && version === loadedVersion)) return;
    try {
      await load();
      loadedVersion = version;
    } catch (error) {
      onError(getErrorMessage(error), error.status);
    }
  });
  page.poller.subscribe(refreshResource, page.signal);
  return refreshResource;
}

/** Return a copy of the `page` context whose subscriptions end when `signal` aborts. */
export const withSignal = (page, signal) => Object.create(page, { signal: { value: signal } });

/**
 * Return an element with the latest result of `render`. Network and server errors keep the previous content.
 */
export function createLiveView(page, getVersion, render) {
  const element = h("div.stack", renderLoading());
  let hasContent = false;
  element.refresh = watchResource(page, {
    getVersion,
    async load() {
      patchChildren(element, await render());
      hasContent = true;
    },
    onError: (message, status) =>
      (hasContent && (!status || status >= 500)) || patchChildren(element, renderNotice("bad", message)),
  });
  return element;
}

/** Return an element that is filled once, with the result of `render`. */
export function createAsyncView(render) {
  const element = h("div.stack", renderLoading());
  render().then(
    (content) => replaceChildren(element, content),
    (error) => replaceChildren(element, renderNotice("bad", getErrorMessage(error))),
  );
  return element;
}

/** Return a live view of the paginated resource `path`. `render` receives the items and the response. */
export function createPagedList(page, { path, getVersion, limit = 25, getQuery = () => ({}) }, render) {
  let offset = 0;
  let lastQuery = JSON.stringify(getQuery());
  const renderPageButton = (label, newOffset, isEnabled) =>
    h(
      "button.small",
      { "aria-disabled": !isEnabled, onclick: () => isEnabled && goToOffset(newOffset) },
      label,
    );
  async function goToOffset(newOffset) {
    offset = newOffset;
    await element.refresh();
    element.querySelector("ul, .table-scroll")?.scrollTo({ top: 0 });
  }
  const element = createLiveView(page, getVersion && (() => [getVersion(), offset, getQuery()]), async () => {
    const query = JSON.stringify(getQuery());
    if (query !== lastQuery) [offset, lastQuery] = [0, query];
    const startOffset = offset;
    const response = await getJson(path, { ...getQuery(), offset, limit });
    const isLastPage = response.next_offset === null;
    const range =
      response.items.length > 0 &&
      `${formatCount(startOffset + 1)}–${formatCount(startOffset + response.items.length)}`;
    return [
      await render(response.items, response),
      (startOffset > 0 || !isLastPage) &&
        h(
          "div.pager",
          h("span.hint", range),
          renderPageButton("Previous", startOffset - limit, startOffset > 0),
          renderPageButton("Next", startOffset + limit, !isLastPage),
        ),
    ];
  });
  return element;
}
