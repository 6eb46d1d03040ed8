const { SnowmintError } = require("./error.js");
const { CLASSIC } = require("./layout.js");

/** @import { Grant } from "./service.js" */

/** Turns grants into IDs, and never waits. */
class Minter {
  layout = CLASSIC;
  #hasLayout = false;
  #isPaced;
  /** @type {Grant | undefined} There is none while the client is suspended or closed. */
  #grant;
  /** The floor of the first of the grants that the current one extends. */
  #floor = 0;
  /** The last tick that was opened. It only rises, which keeps the IDs unique and rising. */
  #tick = 0;
  #tickEndMs = -Infinity;
  /** The clock's own tick when that one was opened. It is less if the IDs lead the clock. */
  #openedAt = 0;
  #idsLeft = 0;
  /** The last ID, and the step to the next. A typed array holds them without making a new object for each call. */
  #numbers = new BigInt64Array(2);

  /**
   * @param {() => number} now
   * @param {boolean} isPaced Whether a full tick must wait for the clock. A test's clock may never move.
   */
  constructor(now, isPaced) {
    this.now = now;
    this.#isPaced = isPaced;
  }

  /**
   * An ID, or else the reason that there is none.
   * @param {number} now
   */
  next(now) {
    if (!(now < this.#tickEndMs && this.#idsLeft > 0)) return this.#openTick(now);
    this.#idsLeft--;
    this.#numbers[0] += this.#numbers[1];
    return this.#numbers[0];
  }

  /**
   * Mints under this grant from now on.
   * @param {Grant} grant
   */
  accept(grant) {
    if (grant === this.#grant) return;
    if (this.#hasLayout && !this.layout.mintsLike(grant.layout)) {
      throw new SnowmintError("REFUSED", "the service has another layout than before; restart the client to use it");
    }
    if (!this.#hasLayout || grant.layout.isWhole) this.layout = grant.layout;
    this.#hasLayout = true;
    if (grant.node !== this.#grant?.node || grant.floor !== this.#grant.ceiling) {
      // It replaces the last grant, which the store may have forgotten.
      this.#tickEndMs = -Infinity;
      this.#floor = grant.floor;
    }
    this.#grant = grant;
  }

  /** Stops minting until the next grant, and returns the last tick that has any ID. */
  stop() {
    this.#tickEndMs = -Infinity;
    this.#grant = undefined;
    return this.#tick;
  }

  /** The node, the time that the grant lasts if every tick is used, and the lead. */
  status() {
    if (!this.#grant) return { node: undefined, leftMs: 0, leadMs: 0 };
    const now = this.now();
    const tick = now < this.#tickEndMs && this.#idsLeft > 0 ? this.#tick : this.#nextTick(now);
    const leadMs = Math.max(0, this.layout.startOf(tick) - now);
    const leftMs = Math.max(0, this.layout.startOf(this.#grant.ceiling + 1) - now - leadMs);
    return { node: this.#grant.node, leftMs, leadMs };
  }

  /**
   * @param {number} now
   * @returns {bigint | "stopped" | "tick full" | "grant ended"}
   */
  #openTick(now) {
    const [grant, layout] = [this.#grant, this.layout];
    if (!grant) return "stopped";
    const clockTick = layout.tickAt(now);
    if (!this.#isPaced && !(clockTick >= 1 && clockTick <= layout.lastTick)) {
      throw new SnowmintError("CLOCK", "set the test's clock between 2026 and 2095");
    }
    // Ticks follow at the clock's pace, so that IDs never get further ahead of it.
    if (this.#isPaced && now < this.#tickEndMs && (clockTick === this.#tick || clockTick === this.#openedAt)) {
      return "tick full";
    }
    const tick = this.#nextTick(now);
    if (tick > grant.ceiling) return "grant ended";
    // After a full tick, the caller needs all of the next one.
    const isSpread = grant.spread && !(tick === this.#tick + 1 && this.#idsLeft === 0);
    const first = isSpread ? Math.floor((Math.random() * layout.idsPerTick) / 2) : 0;
    this.#tick = tick;
    this.#tickEndMs = layout.startOf(tick + 1);
    this.#openedAt = clockTick;
    this.#idsLeft = layout.idsPerTick - 1 - first;
    this.#numbers[0] = (BigInt(tick) << layout.timeShift) | grant.nodeBits | (BigInt(first) << layout.sequenceShift);
    this.#numbers[1] = 1n << layout.sequenceShift;
    return this.#numbers[0];
  }

  /** @param {number} now */
  #nextTick(now) {
    return Math.max(this.#tick + 1, this.#floor + 1, this.layout.tickAt(now));
  }
}

module.exports = { Minter };
