#!/usr/bin/env node
import { join } from "node:path";
import { chunkLoader } from "./chunk-loader.js";
import type * as Main from "./main.js";

// After Node 22, V8 lets its space for young objects grow to 128 MB, more than all else in a run of 10,000 steps. The
// code cache holds for one set of flags, so this comes before any chunk is loaded.
if (Number.parseInt(process.versions.node, 10) > 22)
  process.getBuiltinModule("node:v8").setFlagsFromString("--semi-space-growth-factor=1");

const args = process.argv.slice(2);
const chunks = chunkLoader(__dirname, args[0] ?? "", require);
const { main } = chunks.load("main.cjs") as typeof Main;

main(args, join(__dirname, "..")).then((exitCode) => {
  process.exitCode = exitCode;
  if (exitCode === 0) chunks.saveCache();
});
