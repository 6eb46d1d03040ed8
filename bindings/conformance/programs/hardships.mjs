// Puts the JavaScript client through the hardship that the first argument names. The second is a URL.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import dns from "node:dns";
import fs from "node:fs";
import { createRequire } from "node:module";
import { setTimeout as sleep, setImmediate as turn } from "node:timers/promises";

import { connect, forTests, SnowmintError } from "snowmint";

const [hardship, url] = process.argv.slice(2);
const token = process.env.SNOWMINT_TOKEN;
const byName = url.replace("127.0.0.1", "localhost");
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

/** Repeats the work for longer than the tests' term. */
async function forLong(work) {
  for (const end = Date.now() + 5000; Date.now() < end; ) await work();
}

await {
  async "busy-loop"() {
    const ids = await connect(url, { token });
    await forLong(() => ids.nextIdAsync().then(() => block(5)));
    block(3500);
    assert.throws(() => ids.nextId(), { name: "SnowmintError", code: "GRANT_ENDED", message: /nextIdAsync/ });
    await ids.nextIdAsync();
  },

  /** A request takes several turns of the event loop, and each of these is longer than its timeout. */
  async "slow-turns"() {
    const lines = [];
    const ids = await connect(url, { token, logger: { warn: (line) => lines.push(line) } });
    do await turn(block(4500));
    while (!ids.isReady() && lines.length === 0);
    assert.deepEqual(lines, []);
  },

  async "busy-threads"() {
    const ids = await connect(byName, { token });
    execFileSync("mkfifo", ["fifo"]);
    // Each open blocks one of libuv's four threads until there is a writer.
    for (let thread = 0; thread < 4; thread++) fs.open("fifo", "r", () => {});
    try {
      await forLong(() => ids.nextIdAsync().then(() => sleep(20)));
    } finally {
      fs.openSync("fifo", "r+");
    }
  },

  async "two-addresses"() {
    dns.promises.lookup = async () => ["127.0.0.2", "127.0.0.1"].map((address) => ({ address, family: 4 }));
    (await connect(byName, { token })).nextId();
  },

  /** The test ends each odd request with a failure. */
  async "throwing-logger"() {
    let lines = 0;
    await connect(url, { token, logger: { warn: () => assert.fail(`line ${++lines}`) } });
    while (lines < 3) await sleep(20);
  },

  async "careless-calls"() {
    const ids = await connect(url, { token });
    await Promise.all([ids.suspend(), ids.resume(), ids.suspend(), ids.resume(), ids.resume()]);
    const id = ids.nextId();
    assert.deepEqual(ids.decode(` ${id}\n`), ids.decode(id));
    for (const wrong of [Number(id), "", "0x10", "1e18", null]) assert.throws(() => ids.decode(wrong), TypeError);
    for (const wrong of ["2027-01-01", new Date("soon")]) assert.throws(() => ids.bounds(wrong), TypeError);
    const closing = ids.close();
    assert.throws(() => ids.nextId(), { code: "CLOSED" });
    await closing;
  },

  async require() {
    assert.deepEqual(createRequire(import.meta.url)("snowmint"), { connect, forTests, SnowmintError });
  },
}[hardship]();
console.log("ok");
