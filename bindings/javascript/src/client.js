import { setTimeout as sleep } from "node:timers/promises";

import { LastingError, Service } from "./service.js";

/** @import { Grant } from "./service.js" */
/** @import * as api from "../index.js" */

const CONNECT_MS = 10_000;
const SHORTEST_PAUSE_MS = 50;
const LONGEST_RETRY_MS = 1000;
const LONGEST_PAUSE_MS = 5000;

/** Nothing ever changes it, so a wait on it is a sleep. */
const NEVER = new Int32Array(new SharedArrayBuffer(4));

/** @type {typeof api.connect} */
export async function connect(urls, { token } = {}) {
  const service = new Service([urls].flat(), token?.trim() ?? "");
  const deadline = performance.now() + CONNECT_MS;
  for (let retryMs = SHORTEST_PAUSE_MS; ; retryMs = longer(retryMs)) {
    try {
      return new Client(service, await service.ask());
    } catch (error) {
      if (error instanceof LastingError || performance.now() > deadline) throw error;
      await sleep(jittered(retryMs));
    }
  }
}

/** @implements {api.Client} */
class Client {
  #service;
  #grant;
  /** The last ID's tick. It only ever rises, which is what keeps the IDs unique and rising. */
  #tick = 0;
  #tickEndMs = 0;
  /** The clock's own tick when that one was opened. It is less if the IDs lead the clock. */
  #openedAt = 0;
  #idsLeft = 0;
  /** The last ID. A typed array holds it without making a new object for each call. */
  #last = new BigInt64Array(1);
  /** @type {Error | undefined} */
  #lastFailure;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  /** Whether the timer runs a usual pause, which the end of the grant may cut short. */
  #isResting = false;
  #retryMs = SHORTEST_PAUSE_MS;
  #isClosed = false;

  /**
   * @param {Service} service
   * @param {Grant} grant
   */
  constructor(service, grant) {
    this.#service = service;
    this.#grant = grant;
    this.#rest();
  }

  nextId() {
    const now = Date.now();
    if (now < this.#tickEndMs && this.#idsLeft > 0) {
      this.#idsLeft--;
      this.#last[0] += this.#grant.step;
    } else {
      this.#openTick(now);
    }
    return this.#last[0];
  }

  isReady() {
    return !this.#isClosed && this.#msLeft() > 0;
  }

  close() {
    this.#isClosed = true;
    this.#tickEndMs = 0;
    clearTimeout(this.#timer);
  }

  /** @param {number} now */
  #openTick(now) {
    if (this.#isClosed) throw new Error("the client is closed");
    const grant = this.#grant;
    let clockTick = grant.tickAt(now);
    // Ticks follow at the clock's pace, so that IDs never get further ahead of it.
    while (now < this.#tickEndMs && (clockTick === this.#tick || clockTick === this.#openedAt)) {
      now = awaitEndOf(clockTick, grant);
      clockTick = grant.tickAt(now);
    }
    const tick = this.#nextTick(now);
    if (tick > grant.ceiling) throw this.#grantEnded();
    this.#tick = tick;
    this.#tickEndMs = grant.endOf(tick);
    this.#openedAt = clockTick;
    this.#idsLeft = grant.idsPerTick - 1;
    this.#last[0] = (BigInt(tick) << grant.timeShift) | grant.nodeBits;
  }

  /** @param {number} now */
  #nextTick(now) {
    return Math.max(this.#tick + 1, this.#grant.floor + 1, this.#grant.tickAt(now));
  }

  #grantEnded() {
    if (this.#isResting) this.#refreshIn(SHORTEST_PAUSE_MS);
    const cause = this.#lastFailure;
    return new Error(`the grant has ended: ${cause?.message ?? "a new one is on its way"}`, { cause });
  }

  /** How long the grant lasts if every tick is used. */
  #msLeft() {
    const [grant, now] = [this.#grant, Date.now()];
    const tick = now < this.#tickEndMs && this.#idsLeft > 0 ? this.#tick : this.#nextTick(now);
    return grant.endOf(grant.ceiling) - Math.max(now, grant.endOf(tick - 1));
  }

  #rest() {
    this.#refreshIn(Math.max(SHORTEST_PAUSE_MS, Math.min(this.#msLeft() / 3, LONGEST_PAUSE_MS)));
    this.#isResting = true;
  }

  /** @param {number} ms */
  #refreshIn(ms) {
    this.#isResting = false;
    clearTimeout(this.#timer);
    if (!this.#isClosed) this.#timer = setTimeout(() => this.#refresh(), jittered(ms)).unref();
  }

  async #refresh() {
    this.#isResting = false;
    const last = this.#grant;
    try {
      const grant = await this.#service.ask(last);
      if (grant.nodeBits === last.nodeBits && grant.floor === last.ceiling) {
        grant.floor = last.floor;
      } else {
        this.#tickEndMs = 0;
      }
      this.#grant = grant;
      this.#lastFailure = undefined;
      this.#retryMs = SHORTEST_PAUSE_MS;
      this.#rest();
    } catch (error) {
      this.#lastFailure = /** @type {Error} */ (error);
      this.#retryMs = longer(this.#retryMs);
      this.#refreshIn(this.#retryMs);
    }
  }
}

/**
 * Blocks until the clock is in another tick, and returns its time.
 * @param {number} clockTick
 * @param {Grant} grant
 */
function awaitEndOf(clockTick, grant) {
  const deadline = performance.now() + grant.tickMs + 1000;
  for (;;) {
    const isLate = performance.now() > deadline;
    const now = Date.now();
    if (grant.tickAt(now) !== clockTick) return now;
    if (isLate) throw new Error("the tick is full, and the clock stands still");
    // Any sleep is too coarse for the last millisecond.
    Atomics.wait(NEVER, 0, 0, grant.endOf(clockTick) - now - 1);
  }
}

/** @param {number} retryMs */
function longer(retryMs) {
  return Math.min(2 * retryMs, LONGEST_RETRY_MS);
}

/**
 * Up to a quarter less, so that a fleet's requests spread out.
 * @param {number} ms
 */
function jittered(ms) {
  return ms * (1 - Math.random() / 4);
}
