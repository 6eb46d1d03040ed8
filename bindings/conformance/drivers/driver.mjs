// Lets the conformance suite drive the JavaScript client.

import { createInterface } from "node:readline";

import { connect } from "snowmint";

const trueNow = Date.now;
let offsetMs = 0;
Date.now = () => trueNow() + offsetMs;

function mint(ids, count) {
  const line = [];
  try {
    while (line.length < count) line.push(ids.nextId());
  } catch (error) {
    line.push("error", error.message);
  }
  return line.join(" ");
}

async function obey(ids) {
  console.log("ok");
  for await (const line of createInterface({ input: process.stdin })) {
    const [command, ...numbers] = line.split(" ");
    if (command === "mint") {
      for (const count of numbers) console.log(mint(ids, Number(count)));
    } else if (command === "ready") {
      console.log(String(ids.isReady()));
    } else if (command === "clock") {
      offsetMs = Number(numbers[0]);
      console.log("ok");
    } else if (command === "close") {
      ids.close();
      console.log("ok");
    }
  }
}

const connected = connect(process.argv.slice(2), { token: process.env.SNOWMINT_TOKEN });
await connected.then(obey, (error) => console.log("error", error.message));
