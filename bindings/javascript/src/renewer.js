const { clearInterval, clearTimeout, setInterval, setTimeout } = require("node:timers");
const { setTimeout: sleep } = require("node:timers/promises");

const { TIMEOUT_MS } = require("./service.js");

/** @typedef {InstanceType<typeof import("./error.js").SnowmintError>} SnowmintError */
/** @typedef {InstanceType<typeof import("./minter.js").Minter>} Minter */
/** @typedef {InstanceType<typeof import("./service.js").Service>} Service */

const CLAIM_MS = 10_000;
const SHORTEST_PAUSE_MS = 50;
const LONGEST_RETRY_MS = 1000;
const NEARLY_ENDED_MS = 1000;
/** Longer than a request's timeout, so that a call outlasts one dead connection. */
const GRANT_WAIT_MS = TIMEOUT_MS + 1000;
/** The service counts as down once requests have failed for this long. */
const DOWN_AFTER_MS = 2000;
/** A failure that is older than this is from before a freeze, and says nothing about now. */
const STALE_MS = 2 * (TIMEOUT_MS + LONGEST_RETRY_MS);

/** Holds a lease: claims a node, renews it in the background, and gives it back. */
class Renewer {
  #service;
  #minter;
  #logger;
  /** @type {AbortController | undefined} It is there while the renewals run. */
  #running;
  /** The loop of renewals. It never rejects. */
  #work = Promise.resolve();
  /**
   * There is none unless every copy has failed since the last grant. The times are those of its first and latest request.
   * @type {{ cause: Error, firstMs: number, latestMs: number } | undefined}
   */
  #outage;
  #failures = 0;
  #renewMs = 0;
  #endPause = () => {};
  /** @type {Promise<boolean> | undefined} All the calls that wait for a grant share it. */
  #waiting;

  /**
   * @param {Service} service
   * @param {Minter} minter
   * @param {{ warn(message: string): void }} logger
   */
  constructor(service, minter, logger) {
    this.#service = service;
    this.#minter = minter;
    this.#logger = logger;
  }

  get lastError() {
    return this.#outage?.cause;
  }

  /** Claims a node, and starts the renewals. It does nothing if they are running. Calls must not overlap. */
  async start() {
    if (this.#running) return;
    const running = new AbortController();
    await keptAlive(this.#claim(running.signal));
    this.#running = running;
    this.#work = this.#run(running.signal);
  }

  /** Ends the renewals, stops minting, and gives the node back. */
  async stop() {
    if (!this.#running) return;
    this.#running.abort();
    this.#running = undefined;
    this.#endPause();
    await keptAlive(this.#work.then(() => this.#service.release(this.#minter.stop())));
    this.#outage = undefined;
  }

  /** Cuts the pause before the next request short, unless the service is down. */
  hurry() {
    if (!this.#isServiceDown()) this.#endPause();
  }

  /** Whether minting is worth another try. */
  awaitGrant() {
    this.#waiting ??= this.#pollForGrant().finally(() => (this.#waiting = undefined));
    return this.#waiting;
  }

  async #pollForGrant() {
    this.hurry();
    // The pauses are added up, not timed, so that a freeze of the process does not use up the wait.
    for (let waitedMs = 0; waitedMs < GRANT_WAIT_MS && !this.#isServiceDown(); ) {
      const pauseMs = Math.min(1 + Math.floor(waitedMs / 4), 50);
      await sleep(pauseMs);
      waitedMs += pauseMs;
      const { node, leftMs } = this.#minter.status();
      if (leftMs > 0 || node === undefined) return true;
    }
    return false;
  }

  #isServiceDown() {
    const outage = this.#freshOutage(Date.now());
    return outage !== undefined && outage.latestMs - outage.firstMs >= DOWN_AFTER_MS;
  }

  /** @param {number} now */
  #freshOutage(now) {
    return this.#outage && Math.abs(now - this.#outage.latestMs) < STALE_MS ? this.#outage : undefined;
  }

  /** @param {AbortSignal} signal */
  async #claim(signal) {
    this.#service.begin();
    this.#failures = 0;
    for (const deadline = performance.now() + CLAIM_MS; ; await sleep(this.#pauseMs())) {
      const failure = await this.#renew(signal);
      if (!failure) break;
      const hasTriedAll = this.#failures % this.#service.copies === 0;
      if (hasTriedAll && (failure.code === "REFUSED" || performance.now() > deadline)) throw failure;
    }
    // A clock that is a little ahead can be past a short first grant, and `nextId` cannot wait for the second.
    if (this.#minter.status().leftMs === 0) await this.#renew(signal);
  }

  /** @param {AbortSignal} signal */
  async #run(signal) {
    while (await this.#pause(signal)) {
      const [known, sentMs] = [this.#outage, Date.now()];
      const cause = await this.#renew(signal);
      if (signal.aborted) return;
      const { node, leftMs } = this.#minter.status();
      if (!cause) {
        this.#outage = undefined;
        if (known) this.#log(`the grant is renewed again, on node ${node}`);
      } else if (this.#failures >= this.#service.copies) {
        this.#outage = { cause, firstMs: this.#freshOutage(sentMs)?.firstMs ?? sentMs, latestMs: sentMs };
        if (!known) this.#log(`cannot renew the grant, which has ${leftMs} ms left: ${cause.message}`);
      }
    }
  }

  /**
   * Returns its failure, if it has one.
   * @param {AbortSignal} signal
   */
  async #renew(signal) {
    try {
      const grant = await this.#service.ask(this.#minter.status().leftMs < NEARLY_ENDED_MS, signal);
      // Minting stops as soon as `suspend` is called, and an answer that was on its way must not start it again.
      if (!signal.aborted) this.#minter.accept(grant);
      [this.#failures, this.#renewMs] = [0, grant.renewMs];
    } catch (error) {
      this.#failures++;
      return /** @type {SnowmintError} */ (error);
    }
  }

  /**
   * Waits until the next request is due, and says whether to make it.
   * @param {AbortSignal} signal
   */
  async #pause(signal) {
    const [ms, began] = [this.#pauseMs(), performance.now()];
    await new Promise((resolve) => {
      let timer = setTimeout(resolve, ms).unref();
      this.#endPause = () => {
        this.#endPause = () => {};
        clearTimeout(timer);
        const restMs = signal.aborted ? 0 : began + Math.min(ms, SHORTEST_PAUSE_MS) - performance.now();
        timer = setTimeout(resolve, Math.max(1, restMs)).unref();
      };
    });
    return !signal.aborted;
  }

  #pauseMs() {
    if (this.#failures % this.#service.copies !== 0) return 0;
    const rounds = this.#failures / this.#service.copies;
    let ms = rounds === 0 ? this.#renewMs : Math.min(SHORTEST_PAUSE_MS * 2 ** rounds, LONGEST_RETRY_MS);
    const { leftMs } = this.#minter.status();
    // Requests come closer together as the grant nears its end. Past the end, retries back off.
    if (leftMs > 0 || rounds === 0) ms = Math.max(SHORTEST_PAUSE_MS, Math.min(ms, leftMs / 3));
    // Up to a quarter less, so that a fleet's requests spread out.
    return ms * (1 - Math.random() / 4);
  }

  /** @param {string} message */
  #log(message) {
    try {
      this.#logger.warn(`snowmint: ${message}`);
    } catch {
      // A logger that throws must not end the renewals.
    }
  }
}

/**
 * No request keeps the process alive by itself, so this does while a caller waits for one.
 * @param {Promise<void>} work
 */
function keptAlive(work) {
  const timer = setInterval(() => {}, 60_000);
  return work.finally(() => clearInterval(timer));
}

module.exports = { Renewer };
