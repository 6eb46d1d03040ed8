import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";

const TIMEOUT_MS = 5000;

/** A refusal that does not pass by itself. */
export class LastingError extends Error {}

/** Permission to mint on one node, in the ticks `floor < tick <= ceiling`. */
export class Grant {
  /** @param {string} json */
  constructor(json) {
    const fields = JSON.parse(json);
    this.nodeBits = BigInt(fields.node_bits);
    // A tick that is near the clock is at most a Unix millisecond, so a number holds it.
    this.floor = Number(fields.floor);
    this.ceiling = Number(fields.ceiling);
    this.epochMs = Number(fields.epoch_ms);
    this.tickMs = Number(fields.tick_ms);
    this.timeShift = BigInt(fields.time_shift);
    /** From one ID of a tick to the next. */
    this.step = 1n << BigInt(fields.sequence_shift);
    this.idsPerTick = 2 ** fields.sequence_bits;
    this.receipt = String(fields.receipt);
  }

  /** @param {number} unixMs */
  tickAt(unixMs) {
    return Math.floor((unixMs - this.epochMs) / this.tickMs);
  }

  /**
   * The first Unix millisecond after a tick.
   * @param {number} tick
   */
  endOf(tick) {
    return this.epochMs + (tick + 1) * this.tickMs;
  }
}

/** The copies of the service. */
export class Service {
  /** @type {string[]} */
  #urls;
  #headers;
  #current;

  /**
   * @param {readonly (string | URL)[]} urls
   * @param {string} token
   */
  constructor(urls, token) {
    this.#urls = urls.map((url) => String(url).trim().replace(/\/+$/, ""));
    if (urls.length === 0 || !this.#urls.every((url) => /^https?:\/\/[^@?#]+$/i.test(url) && URL.canParse(url))) {
      // The message leaves out the text, which may hold a password.
      throw new TypeError("give each URL as http://HOST:PORT or https://HOST:PORT, with no password or query");
    }
    if (!/^[!-~]*$/.test(token)) {
      throw new TypeError("a token has only ASCII letters, digits and punctuation");
    }
    this.#headers = token ? { authorization: `Bearer ${token}` } : {};
    this.#current = Math.floor(Math.random() * urls.length);
  }

  /**
   * Asks each copy in turn until one gives a grant, and stays with that one.
   * @param {Grant} [last]
   */
  async ask(last) {
    for (let left = this.#urls.length - 1; ; left--) {
      try {
        return await this.#askOne(this.#urls[this.#current], last);
      } catch (error) {
        this.#current = (this.#current + 1) % this.#urls.length;
        if (left === 0) throw error;
      }
    }
  }

  /**
   * @param {string} base
   * @param {Grant} [last]
   */
  async #askOne(base, last) {
    const url = new URL(`${base}/grants?now=${Date.now()}${last ? `&receipt=${last.receipt}` : ""}`);
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const options = { method: "POST", headers: this.#headers, agent: false, signal };
    const request = (url.protocol === "https:" ? https : http).request(url, options).end();
    // Only the first request may keep the process alive. With `fetch`, each one would.
    if (last) request.on("socket", (socket) => socket.unref());
    let status, body;
    try {
      // An error after the reply's head reaches `text` too.
      const [reply] = await once(
        request.on("error", () => {}),
        "response",
      );
      [status, body] = [reply.statusCode, await text(reply)];
    } catch (cause) {
      const { code, message } = /** @type {NodeJS.ErrnoException} */ (cause);
      const reason = signal.aborted ? `no answer in ${TIMEOUT_MS / 1000} s` : message || code;
      throw new Error(`cannot reach ${base}: ${reason}`, { cause });
    }
    if (status !== 200) {
      const isLasting = status === 501 || (status < 500 && status !== 429);
      throw new (isLasting ? LastingError : Error)(`${base} answered ${status}: ${body.trim()}`);
    }
    try {
      return new Grant(body);
    } catch (cause) {
      throw new LastingError(`${base} answered with something that is not a grant`, { cause });
    }
  }
}
