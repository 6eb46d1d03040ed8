// Lets the conformance suite drive the JavaScript client.

import { createInterface } from "node:readline";

import { connect, forTests, SnowmintError } from "snowmint";

const trueNow = Date.now;
let offsetMs = 0;
Date.now = () => trueNow() + offsetMs;

const describe = (error) => `error ${error instanceof SnowmintError ? error.code : "INVALID"} ${error.message}`;
const line = (...values) => values.map((value) => value ?? "-").join(" ");
const time = (word) => (word === "-" ? undefined : new Date(Number(word)));

/** Every second caller uses `nextId` for as long as that has a grant. */
async function mint(ids, count, caller) {
  const minted = [];
  try {
    while (minted.length < count) {
      try {
        minted.push(caller % 2 ? ids.nextId() : await ids.nextIdAsync());
      } catch (error) {
        if (caller % 2 === 0 || error.code !== "GRANT_ENDED") throw error;
        minted.push(await ids.nextIdAsync());
      }
    }
  } catch (error) {
    minted.push(describe(error));
  }
  return minted.join(" ");
}

async function obey(ids, command, ...words) {
  switch (command) {
    case "mint":
      return (await Promise.all(words.map((count, caller) => mint(ids, Number(count), caller)))).join("\n");
    case "ready":
      return line(ids.isReady());
    case "health": {
      const { ready, node, grantLeftMs, leadMs, lastError } = JSON.parse(JSON.stringify(ids.health()));
      return line(ready, node, grantLeftMs, leadMs, lastError);
    }
    case "decode": {
      const { time, node, sequence } = ids.decode(words[0]);
      return line(time.getTime(), node, sequence);
    }
    case "bounds": {
      const range = ids.bounds(time(words[0]), time(words[1]));
      return range ? line(range.first, range.last) : "-";
    }
    case "clock":
      offsetMs = Number(words[0]);
      return "ok";
    default:
      await ids[command]();
      return "ok";
  }
}

async function serve(urls) {
  const options = { token: process.env.SNOWMINT_TOKEN, name: decodeURIComponent(process.env.CLIENT_NAME ?? "") };
  const ids = urls.length ? await connect(urls, options) : forTests({ now: () => Date.UTC(2027, 0) + offsetMs });
  console.log("ok");
  for await (const command of createInterface({ input: process.stdin })) {
    console.log(await obey(ids, ...command.split(" ")).catch(describe));
  }
}

await serve(process.argv.slice(2)).catch((error) => console.log(describe(error)));
