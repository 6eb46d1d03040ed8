// A prefetching client of `snowmint serve`, for Node 20 or later. See docs/service.md.

export class Snowmint {
  #url; #headers; #batch; #maxAgeMs;
  #current = { ids: [], fetchedAt: 0 };
  #spare = null;
  #fetching = null;

  constructor(url, { token, batch = 1000, maxAgeMs = 10_000 } = {}) {
    if (!(maxAgeMs >= 100)) throw new RangeError("maxAgeMs must be at least 100");
    this.#url = `${url.replace(/\/+$/, "")}/ids?n=${batch}`;
    this.#headers = { Accept: "application/json" };
    if (token) this.#headers.Authorization = `Bearer ${token.trim()}`;
    this.#batch = batch;
    this.#maxAgeMs = maxAgeMs;
  }

  /** A new ID, as a string, because a Number would round it. After a failure, call it again. */
  async nextId() {
    while (!this.#current.ids.length || this.#isStale(this.#current)) {
      if (this.#spare) [this.#current, this.#spare] = [this.#spare, null];
      else await this.#refill();
    }
    const id = this.#current.ids.pop();
    // If this fetch fails, the call that runs out of IDs tries again and reports the failure.
    if (this.#current.ids.length === this.#batch >> 1) this.#refill().catch(() => {});
    return id;
  }

  #isStale({ fetchedAt }) {
    return performance.now() - fetchedAt > this.#maxAgeMs;
  }

  /** Callers share one request. */
  #refill() {
    return (this.#fetching ??= this.#fetchSpare().finally(() => (this.#fetching = null)));
  }

  async #fetchSpare() {
    const signal = AbortSignal.timeout(10_000);
    const reply = await fetch(this.#url, { method: "POST", headers: this.#headers, signal });
    if (!reply.ok) throw new Error(`snowmint answered ${reply.status}: ${await reply.text()}`);
    this.#spare = { ids: (await reply.json()).reverse(), fetchedAt: performance.now() };
  }
}
