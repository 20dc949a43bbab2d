#!/usr/bin/env node
import { join } from "node:path";
import { chunkLoader } from "./chunk-loader.js";
import type * as Main from "./main.js";

const args = process.argv.slice(2);
const chunks = chunkLoader(__dirname, args[0] ?? "", require);
const { main } = chunks.load("main.cjs") as typeof Main;

main(args, join(__dirname, "..")).then((exitCode) => {
  process.exitCode = exitCode;
  if (exitCode === 0) chunks.saveCache();
});
