// Runs the WASI program that its argument names.

import { readFileSync } from "node:fs";
import { WASI } from "node:wasi";

const wasi = new WASI({ version: "preview1", returnOnExit: true });
// Debian 12's C library lacks a function that std links, but cannot reach without a thread.
const env = { pthread_detach: () => process.abort() };
const imports = { wasi_snapshot_preview1: wasi.wasiImport, env };
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]), imports);
process.exitCode = wasi.start(instance);
