// CommonJS, because both `require` and `import` can load that, and then share one copy.

const { Client } = require("./client.js");
const { SnowmintError } = require("./error.js");
const { CLASSIC } = require("./layout.js");
const { Minter } = require("./minter.js");
const { Renewer } = require("./renewer.js");
const { Service } = require("./service.js");

/** @import * as api from "../index.js" */

/** @type {typeof api.connect} */
async function connect(urls, { token, name, logger } = {}) {
  const service = new Service([urls].flat(), token?.trim() ?? "", name?.trim() ?? "");
  const minter = new Minter(() => Date.now(), true);
  const client = new Client(minter, new Renewer(service, minter, logger ?? console));
  await client.resume();
  return client;
}

/** @type {typeof api.forTests} */
function forTests({ now = () => Date.UTC(2027, 0) } = {}) {
  const minter = new Minter(() => Number(now()), false);
  const ticks = { floor: 0, ceiling: CLASSIC.lastTick };
  const grant = { ...ticks, node: 0n, nodeBits: 0n, layout: CLASSIC, spread: false, renewMs: 0, receipt: "" };
  minter.accept(grant);
  return new Client(minter, {
    start: async () => minter.accept(grant),
    stop: async () => {},
    awaitGrant: async () => false,
    hurry() {},
    lastError: undefined,
  });
}

module.exports = { connect, forTests, SnowmintError };
