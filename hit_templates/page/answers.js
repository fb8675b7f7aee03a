// The worker's pairs and drafts, synchronised with the server. The sandboxed page has no local storage.

const REQUEST_TIMEOUT_MS = 10_000;
const RETRY_DELAY_MS = 1500;

class Answers {
  #url;
  #onChange;
  #unsaved = new Map();
  #pendingSync = null;
  offline = false;
  rejection = ""; // the server's message after a permanent error
  isForbidden = false; // that error was a loss of access

  constructor({ columns, pairs, drafts, more, progress, drafts_url }, onChange) {
    Object.assign(this, { columns, pairs, drafts, more, progress });
    this.#url = drafts_url;
    this.#onChange = onChange;
    addEventListener("pagehide", () => this.#unsaved.size && navigator.sendBeacon(this.#url, this.#buildBody()));
  }

  getAnswer(pair) {
    return pair && this.drafts[pair.field]?.answer;
  }

  get answeredPairs() {
    return this.pairs.filter((pair) => this.getAnswer(pair));
  }

  setAnswer({ field }, answer, seconds) {
    const total = Math.min(seconds + (this.drafts[field]?.seconds ?? 0), 86_400);
    this.drafts[field] = { answer, seconds: Number(total.toFixed(2)) };
    if (!this.#url) return;
    this.#unsaved.set(field, this.drafts[field]);
    this.sync();
  }

  /** Save unsaved drafts and fetch new pairs. Requests are serialised, so edits cannot be reordered. */
  sync() {
    this.#pendingSync ??= this.#saveWithRetry().finally(() => (this.#pendingSync = null));
    return this.#pendingSync;
  }

  /** Resolves when every draft is saved or the server has rejected them. */
  async flush() {
    if (this.#unsaved.size) await this.sync();
  }

  async #saveWithRetry() {
    do {
      this.offline = !(await this.#postDrafts());
      this.#onChange();
      if (this.offline) await sleep(RETRY_DELAY_MS);
    } while (this.#unsaved.size && !this.rejection);
  }

  #buildBody() {
    return JSON.stringify({ drafts: Object.fromEntries(this.#unsaved), unanswered_only: true });
  }

  /** Returns false on a retryable failure. The body is sent as text/plain to avoid a CORS preflight. */
  async #postDrafts() {
    const sent = new Map(this.#unsaved);
    let response, reply;
    try {
      const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
      response = await fetch(this.#url, { method: "POST", body: this.#buildBody(), signal });
      reply = await response.json();
    } catch {
      return false;
    }
    if (response.status >= 429) return false;
    this.rejection = response.ok ? "" : reply.error;
    this.isForbidden = response.status === 403;
    this.more = response.ok && reply.more;
    if (!response.ok) return true;
    for (const [field, draft] of sent) if (this.#unsaved.get(field) === draft) this.#unsaved.delete(field);
    this.progress = reply.progress;
    if (!this.pairs.length) this.columns = reply.columns;
    const known = new Set(this.pairs.map((pair) => pair.field));
    this.pairs.push(...reply.pairs.filter((pair) => !known.has(pair.field)));
    return true;
  }
}
