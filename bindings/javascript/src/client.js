const { setTimeout: sleep } = require("node:timers/promises");

const { SnowmintError } = require("./error.js");

/** @import * as api from "../index.js" */
/** @typedef {InstanceType<typeof import("./minter.js").Minter>} Minter */
/** @typedef {InstanceType<typeof import("./renewer.js").Renewer>} Renewer */

/** Nothing ever changes it, so a wait on it is a sleep. */
const NEVER = new Int32Array(new SharedArrayBuffer(4));

/** @implements {api.Client} */
class Client {
  #minter;
  #renewer;
  #isClosed = false;
  /** The last call that suspends, resumes or closes. Each waits for the one before. */
  #turn = Promise.resolve();

  /**
   * @param {Minter} minter
   * @param {Pick<Renewer, keyof Renewer>} renewer
   */
  constructor(minter, renewer) {
    this.#minter = minter;
    this.#renewer = renewer;
  }

  nextId() {
    for (;;) {
      const now = this.#minter.now();
      const id = this.#minter.next(now);
      if (typeof id === "bigint") return id;
      if (id === "stopped") throw this.#stopped();
      if (id === "grant ended") {
        this.#renewer.hurry();
        throw this.#grantEnded("and nextId cannot wait for a new one as nextIdAsync does");
      }
      // Any sleep is too coarse for the last millisecond.
      for (const ms of this.#pausesToEndOfTick(now)) Atomics.wait(NEVER, 0, 0, ms - 1);
    }
  }

  async nextIdAsync() {
    for (;;) {
      const now = this.#minter.now();
      const id = this.#minter.next(now);
      if (typeof id === "bigint") return id;
      if (id === "stopped") throw this.#stopped();
      if (id === "tick full") {
        for (const ms of this.#pausesToEndOfTick(now)) await sleep(ms);
      } else if (!(await this.#renewer.awaitGrant())) {
        throw this.#grantEnded("and no new one has come");
      }
    }
  }

  isReady() {
    return this.health().ready;
  }

  health() {
    const { node, leftMs, leadMs } = this.#minter.status();
    return {
      ready: leftMs > 0,
      node: Number.isSafeInteger(Number(node)) ? Number(node) : null,
      grantLeftMs: leftMs,
      leadMs,
      lastError: this.#renewer.lastError?.message ?? null,
    };
  }

  /** @type {api.Client["decode"]} */
  decode(id) {
    return this.#wholeLayout().decode(id);
  }

  /** @type {api.Client["bounds"]} */
  bounds(from, to) {
    return this.#wholeLayout().bounds(from, to);
  }

  suspend() {
    this.#minter.stop();
    return this.#inTurn(() => {
      // A `resume` that was called earlier may have ended since.
      this.#minter.stop();
      return this.#renewer.stop();
    });
  }

  resume() {
    return this.#inTurn(() => (this.#isClosed ? Promise.reject(this.#stopped()) : this.#renewer.start()));
  }

  close() {
    this.#isClosed = true;
    return this.suspend();
  }

  /** @param {() => Promise<void>} step */
  #inTurn(step) {
    const done = this.#turn.then(step);
    this.#turn = done.catch(() => {});
    return done;
  }

  /**
   * Gives the time that is left of a tick, again and again until the clock is in another one.
   * @param {number} unixMs
   */
  *#pausesToEndOfTick(unixMs) {
    const { layout, now } = this.#minter;
    const [tick, deadline] = [layout.tickAt(unixMs), performance.now() + layout.tickMs + 1000];
    for (;;) {
      const [isLate, ms] = [performance.now() > deadline, now()];
      if (layout.tickAt(ms) !== tick) return;
      if (isLate) throw new SnowmintError("CLOCK", "the tick is full, and the clock stands still");
      yield layout.startOf(tick + 1) - ms;
    }
  }

  #wholeLayout() {
    if (this.#minter.layout.isWhole) return this.#minter.layout;
    throw new SnowmintError("REFUSED", "the service does not tell its whole layout; upgrade it to 0.3 or later");
  }

  #stopped() {
    const state = this.#isClosed ? "CLOSED" : "SUSPENDED";
    return new SnowmintError(state, `the client is ${state.toLowerCase()}`);
  }

  /** @param {string} detail */
  #grantEnded(detail) {
    const cause = this.#renewer.lastError;
    return new SnowmintError(
      "GRANT_ENDED",
      `the grant has ended, ${detail}${cause ? `: ${cause.message}` : ""}`,
      cause,
    );
  }
}

module.exports = { Client };
