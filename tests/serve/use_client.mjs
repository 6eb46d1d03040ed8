// Uses the Node client as clients.rs describes.

import { setTimeout as sleep } from "node:timers/promises";
import { Snowmint } from "../../examples/service/snowmint.mjs";

const [url, token] = process.argv.slice(2);
const ids = new Snowmint(url, { token, batch: 100 });
const caller = async () => {
  for (let i = 0; i < 2500; i++) console.log(await ids.nextId());
};
await Promise.all([caller(), caller(), caller(), caller()]);

const fresh = new Snowmint(`${url}/`, { token, batch: 100, maxAgeMs: 200 });
console.log(await fresh.nextId());
await sleep(400);
console.log(await fresh.nextId());

await new Snowmint(url).nextId().catch((failure) => console.log(failure.message.trim()));
