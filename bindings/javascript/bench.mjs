// Times the client beside the textbook generator. Its argument is the service's URL.
//
// One thread needs no lock. Two are workers, where each has its own client, and the textbook
// generator is shared behind a lock.

import { once } from "node:events";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";

import { connect } from "snowmint";

const CALLS = 1_000_000;
const WARM_UP = 3;
const ROUNDS = 15;

/** Its state is the lock, the last time and the sequence. That has 20 bits, so that it too stays below its cap. */
function textbook(memory, isShared) {
  const [lock, state] = [new Int32Array(memory, 0, 1), new Float64Array(memory, 8, 2)];
  const nextId = () => {
    let now = Date.now();
    if (now < state[0]) throw new Error("the clock went back");
    state[1] = now === state[0] ? (state[1] + 1) & 0xfffff : 0;
    while (state[1] === 0 && now === state[0]) now = Date.now();
    state[0] = now;
    return (BigInt(now - 1767225600000) << 24n) | (1n << 20n) | BigInt(state[1]);
  };
  const locked = () => {
    while (Atomics.compareExchange(lock, 0, 0, 1) !== 0);
    const id = nextId();
    Atomics.store(lock, 0, 0);
    return id;
  };
  return isShared ? locked : nextId;
}

async function work({ url, memory, threads }) {
  const ids = await connect(url);
  const rivals = [() => ids.nextId(), textbook(memory, threads > 1)];
  parentPort.on("message", (rival) => {
    const nextId = rivals[rival];
    for (let call = 0, last = 0n; call < CALLS / threads; call++) {
      const id = nextId();
      if (id <= last) throw new Error("the IDs did not rise");
      last = id;
    }
    parentPort.postMessage("done");
  });
  parentPort.postMessage("ready");
}

async function compare(url, threads) {
  const workerData = { url, threads, memory: new SharedArrayBuffer(24) };
  const workers = Array.from({ length: threads }, () => new Worker(new URL(import.meta.url), { workerData }));
  const answers = () => Promise.all(workers.map((worker) => once(worker, "message")));
  await answers();
  const times = [[], []];
  for (let round = 0; round < WARM_UP + ROUNDS; round++) {
    for (const rival of [0, 1]) {
      const start = performance.now();
      for (const worker of workers) worker.postMessage(rival);
      await answers();
      times[rival].push(((performance.now() - start) * 1e6) / CALLS);
    }
  }
  await Promise.all(workers.map((worker) => worker.terminate()));
  const [ours, theirs] = times.map((all) => all.slice(WARM_UP).sort((a, b) => a - b)[ROUNDS >> 1]);
  const ratio = (ours / theirs).toFixed(2);
  console.log(`${threads} thread(s): snowmint ${ours.toFixed(1)} ns, textbook ${theirs.toFixed(1)} ns, ratio ${ratio}`);
}

if (isMainThread) {
  for (const threads of [1, 2]) await compare(process.argv[2], threads);
} else {
  await work(workerData);
}
