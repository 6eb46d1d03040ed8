const { randomBytes } = require("node:crypto");
const dns = require("node:dns");
const { once } = require("node:events");
const http = require("node:http");
const https = require("node:https");
const { hostname } = require("node:os");
const { text } = require("node:stream/consumers");
const { clearInterval, setInterval, setTimeout } = require("node:timers");

const { SnowmintError } = require("./error.js");
const { Layout } = require("./layout.js");

const TIMEOUT_MS = 4000;
const RELEASE_TIMEOUT_MS = 1000;
const SLOW_MS = 500;
const BEAT_MS = 100;
const LOOKUP_WAIT_MS = 200;
const MOST_ATTEMPTS = 16;

/**
 * Permission to mint on one node, in the ticks `floor < tick <= ceiling`.
 * @typedef {ReturnType<typeof parseGrant>} Grant
 */

/** @param {string} json */
function parseGrant(json) {
  const fields = JSON.parse(json);
  if (!(fields.tick_ms >= 1 && fields.receipt)) throw new TypeError("it has no tick or no receipt");
  return {
    node: BigInt(fields.node),
    nodeBits: BigInt(fields.node_bits),
    floor: Number(BigInt(fields.floor)),
    ceiling: Number(BigInt(fields.ceiling)),
    layout: new Layout(fields),
    spread: fields.spread === true,
    renewMs: Number(fields.renew_ms ?? 5000),
    receipt: String(fields.receipt),
  };
}

/** The copies of the service. Each request has a new connection, so none can go dead unnoticed. */
class Service {
  #copies;
  /** The copy that gave the last grant, and the one to ask next. */
  #granter = 0;
  #current;
  #token;
  #name;
  #receipt = "";
  /** @type {string[]} A number for each request since the last grant. They tell a lost answer from a clone. */
  #attempts = [];

  /**
   * @param {readonly (string | URL)[]} given
   * @param {string} token
   * @param {string} name
   */
  constructor(given, token, name) {
    const urls = given.map((url) => String(url).trim().replace(/\/+$/, ""));
    if (urls.length === 0 || !urls.every((url) => /^https?:\/\/[^@?#]+$/i.test(url) && URL.canParse(url))) {
      // The message leaves out the text, which may hold a password.
      throw new TypeError("give each URL as http://HOST:PORT or https://HOST:PORT, with no password or query");
    }
    if (!/^[!-~]*$/.test(token)) {
      throw new TypeError("a token has only ASCII letters, digits and punctuation");
    }
    this.#copies = urls.map((url) => ({ url, lookup: rememberingLookup() }));
    this.#current = Math.floor(Math.random() * urls.length);
    this.#token = token;
    this.#name = encodeURIComponent(name);
  }

  get copies() {
    return this.#copies.length;
  }

  /** Starts as a new client, with nothing that a clone of this process would share. */
  begin() {
    this.#receipt = "";
    this.#attempts = [];
  }

  /**
   * Asks one copy for a grant. After a failure, the next call asks the next copy.
   * @param {boolean} mayStartAfresh
   * @param {AbortSignal} signal
   */
  async ask(mayStartAfresh, signal) {
    const [asked, receipt, sentMs] = [this.#current, this.#receipt, Date.now()];
    const { url } = this.#copies[asked];
    this.#current = (asked + 1) % this.copies;
    let reply = await this.#send("POST", asked, receipt && `&receipt=${receipt}`, TIMEOUT_MS, signal);
    // A copy that cannot read the receipt, as during a rolling deploy, can still give a new node.
    if (reply.status === 400 && receipt && mayStartAfresh) {
      reply = await this.#send("POST", asked, "", TIMEOUT_MS, signal);
    }
    const { status, body } = reply;
    if (status !== 200) {
      // To the service, a request that was slow on its way seems to come from a wrong clock.
      const wasLate = status === 400 && Date.now() - sentMs > SLOW_MS;
      const mayPass = wasLate || status === 429 || (status >= 500 && status !== 501);
      throw new SnowmintError(mayPass ? "UNAVAILABLE" : "REFUSED", `${url} answered ${status}: ${body.trim()}`);
    }
    try {
      const grant = parseGrant(body);
      [this.#granter, this.#current, this.#receipt, this.#attempts] = [asked, asked, grant.receipt, []];
      return grant;
    } catch (cause) {
      throw new SnowmintError("REFUSED", `${url} answered with something that is not a grant`, cause);
    }
  }

  /**
   * Tries once to give the node back. The service would take a second try for a loss of data.
   * @param {number} lastTick
   */
  async release(lastTick) {
    const query = `&receipt=${this.#receipt}&last=${lastTick}`;
    await this.#send("DELETE", this.#granter, query, RELEASE_TIMEOUT_MS).catch(() => {});
  }

  /**
   * @param {string} method
   * @param {number} copy
   * @param {string} query
   * @param {number} timeoutMs
   * @param {AbortSignal} [signal]
   */
  async #send(method, copy, query, timeoutMs, signal) {
    if (this.#attempts.length === MOST_ATTEMPTS) this.#attempts.splice(1, 1);
    // OpenSSL's generator is in this process's memory, so it alone would give each clone the same number.
    const attempt = randomBytes(8).readBigUInt64BE() ^ process.hrtime.bigint() ^ (BigInt(Date.now()) << 20n);
    this.#attempts.push(BigInt.asUintN(64, attempt).toString(16).padStart(16, "0"));
    const headers = {
      "snowmint-attempts": this.#attempts.join(),
      "snowmint-client": this.#name || encodeURIComponent(`${process.pid}@${hostname().slice(0, 64)}`),
      ...(this.#token && { authorization: `Bearer ${this.#token}` }),
    };
    const { url, lookup } = this.#copies[copy];
    const target = new URL(`${url}/grants?now=${Date.now()}${query}`);
    const options = { method, headers, agent: false, lookup, signal };
    const request = (target.protocol === "https:" ? https : http).request(target, options).end();
    // An error after the reply's head reaches `text` too. A renewal must not keep the process alive, as `fetch` would.
    request.on("error", () => {}).on("socket", (socket) => socket.unref());
    // The timeout counts beats, because a request cannot go on while the event loop is blocked or the process frozen.
    let waitedMs = 0;
    const timer = setInterval(() => {
      waitedMs += BEAT_MS;
      if (waitedMs >= timeoutMs) request.destroy(new Error(`no answer in ${timeoutMs / 1000} s`));
    }, BEAT_MS).unref();
    try {
      const [reply] = await once(request, "response");
      return { status: reply.statusCode, body: await text(reply) };
    } catch (cause) {
      const { code, message } = /** @type {NodeJS.ErrnoException} */ (cause);
      throw new SnowmintError("UNAVAILABLE", `cannot reach ${url}: ${message || code}`, cause);
    } finally {
      clearInterval(timer);
    }
  }
}

/**
 * Looks up one host. `dns.lookup` needs one of libuv's few threads, which the application can keep busy. So when it is
 * slow or fails, the last addresses serve.
 * @returns {import("node:net").LookupFunction}
 */
function rememberingLookup() {
  /** @type {Promise<dns.LookupAddress[]> | undefined} */
  let pending;
  /** @type {dns.LookupAddress[] | undefined} */
  let known;
  return (host, options, callback) => {
    pending ??= dns.promises
      .lookup(host, { ...options, all: true })
      .then((found) => (known = found))
      .finally(() => (pending = undefined));
    const last = known;
    /** @type {Promise<dns.LookupAddress[]>} */
    const addresses = last
      ? Promise.race([pending.catch(() => last), new Promise((use) => setTimeout(use, LOOKUP_WAIT_MS, last).unref())])
      : pending;
    addresses.then(
      (found) => (options.all ? callback(null, found) : callback(null, found[0].address, found[0].family)),
      (error) => callback(error, []),
    );
  };
}

module.exports = { Service, TIMEOUT_MS };
