/** What the bits of an ID mean. */
class Layout {
  /** @param {Record<string, any>} fields A grant's. A service older than 0.3 leaves out two that minting does not need. */
  constructor(fields) {
    // A tick that is near the clock is at most a Unix millisecond, so a number holds it.
    this.epochMs = Number(fields.epoch_ms);
    this.tickMs = Number(fields.tick_ms);
    this.timeShift = BigInt(fields.time_shift);
    this.sequenceShift = BigInt(fields.sequence_shift);
    this.idsPerTick = 2 ** fields.sequence_bits;
    this.isWhole = "time_bits" in fields;
    this.timeBits = BigInt(fields.time_bits ?? 0);
    this.lastTick = 2 ** Number(this.timeBits) - 1;
    this.nodeMask = BigInt(fields.node_mask ?? 0);
  }

  /** @param {number} unixMs */
  tickAt(unixMs) {
    return Math.floor((unixMs - this.epochMs) / this.tickMs);
  }

  /** @param {number} tick */
  startOf(tick) {
    return this.epochMs + tick * this.tickMs;
  }

  /** @param {Layout} other */
  mintsLike(other) {
    const fields = /** @type {const} */ (["epochMs", "tickMs", "timeShift", "sequenceShift", "idsPerTick"]);
    return fields.every((field) => this[field] === other[field]);
  }

  /** @param {bigint | string} given */
  decode(given) {
    if (typeof given !== "bigint" && !(typeof given === "string" && /^\s*\d{1,40}\s*$/.test(given))) {
      throw new TypeError("give an ID as a bigint or as a string of digits; a number may have been rounded");
    }
    const id = BigInt(given);
    // The shift of a negative number never gives 0.
    if (id >> (this.timeShift + this.timeBits) !== 0n) throw new RangeError(`${id} is not an ID of this layout`);
    let node = 0n;
    for (let bit = this.timeShift - 1n; bit >= 0n; bit--) {
      if ((this.nodeMask >> bit) & 1n) node = (node << 1n) | ((id >> bit) & 1n);
    }
    const time = new Date(this.startOf(Number(id >> this.timeShift)));
    const parts = { time, node: Number(node), sequence: Number((id >> this.sequenceShift) % BigInt(this.idsPerTick)) };
    if (!Object.values(parts).map(Number).every(Number.isSafeInteger)) {
      throw new RangeError(`a part of ${id} is too large for JavaScript`);
    }
    return parts;
  }

  /**
   * @param {Date | number | null | undefined} from
   * @param {Date | number | null | undefined} to
   */
  bounds(from, to) {
    const [fromMs, toMs] = [from ?? -Infinity, to ?? Infinity].map((time) => time.valueOf());
    if (![fromMs, toMs].every((ms) => typeof ms === "number" && !Number.isNaN(ms))) {
      throw new TypeError("give each time as a valid Date or as Unix milliseconds");
    }
    const [start, end] = [Math.max(fromMs, this.epochMs), Math.min(toMs, this.startOf(this.lastTick + 1))];
    if (start >= end) return null;
    const endTick = Math.min(Math.ceil((end - this.epochMs) / this.tickMs), this.lastTick + 1);
    return { first: BigInt(this.tickAt(start)) << this.timeShift, last: (BigInt(endTick) << this.timeShift) - 1n };
  }
}

const CLASSIC = new Layout({
  epoch_ms: Date.UTC(2026, 0),
  tick_ms: 1,
  time_shift: 22,
  time_bits: 41,
  node_mask: 1023 << 12,
  sequence_shift: 0,
  sequence_bits: 12,
});

module.exports = { CLASSIC, Layout };
