// Polling of API resources.

import { getErrorMessage, getJson } from "./api.js";

/** Return a wrapper that never runs `task` concurrently: calls during a run trigger one more run. */
export function coalesceCalls(task) {
  let activeRun = null;
  let rerunRequested = false;
  return () => {
    rerunRequested = true;
    activeRun ??= (async () => {
      try {
        while (rerunRequested) {
          rerunRequested = false;
          await task();
        }
      } finally {
        activeRun = null;
      }
    })();
    return activeRun;
  };
}

/** Polls `path` every `getIntervalSeconds(value)` seconds, by default only while the document is visible. */
export class Poller extends EventTarget {
  value = null;
  error = null;
  /** Number of writes made from this page. Each write invalidates all derived views. */
  editCount = 0;
  isStopped = false;

  constructor(path, getIntervalSeconds, { pollsWhileHidden = false } = {}) {
    super();
    Object.assign(this, { path, getIntervalSeconds, pollsWhileHidden });
    document.addEventListener("visibilitychange", this.poll);
    this.poll();
  }

  poll = coalesceCalls(async () => {
    clearTimeout(this.timer);
    if (this.isStopped || (document.hidden && this.value && !this.pollsWhileHidden)) return;
    try {
      this.value = await getJson(this.path);
      this.error = null;
    } catch (error) {
      this.error = { message: getErrorMessage(error), status: error.status };
    }
    this.dispatchEvent(new Event("change"));
    if (this.error?.status !== 404)
      this.timer = setTimeout(this.poll, 1000 * this.getIntervalSeconds(this.value));
  });

  stop() {
    this.isStopped = true;
  }

  notifyEdit() {
    this.editCount += 1;
    return this.poll();
  }

  /** Call `listener(value, error)` after every poll, until `signal` aborts. */
  subscribe(listener, signal) {
    this.addEventListener("change", () => listener(this.value, this.error), { signal });
    if (this.value) listener(this.value, this.error);
  }
}
