import { Transform } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { createParser } from "eventsource-parser";
import { parseJson } from "../transcript.js";

/**
 * Passes an answer on, and first emits `json` for each server-sent event, or for the whole body at its end. With
 * `isHidden`, a stream is written anew, of the data of the events that it lets through.
 */
export function createAnswerReader(isHidden?: (json: unknown) => boolean): Transform {
  const decoder = new StringDecoder();
  /** Gateways do not all say in `content-type` which it is. */
  let kind: "json" | "events" | undefined;
  let body = "";
  const events = createParser({
    onEvent({ data }) {
      const json = parseJson(data);
      reader.emit("json", json);
      if (isHidden && !isHidden(json)) reader.push(`data: ${data.replaceAll("\n", "\ndata: ")}\n\n`);
    },
    onComment: (comment) => isHidden && reader.push(`: ${comment}\n\n`),
  });
  const reader: Transform = new Transform({
    transform(chunk: Buffer, _, done) {
      const text = decoder.write(chunk);
      if (!kind && text.trim()) kind = /^\s*[[{]/.test(text) ? "json" : "events";
      if (kind === "events") events.feed(text);
      else body += text;
      done(null, kind === "events" && isHidden ? undefined : chunk);
    },
    flush(done) {
      if (kind === "events") events.feed("\n\n");
      // Without `alt=sse`, Gemini streams its events as one array.
      else for (const json of [parseJson(body)].flat()) reader.emit("json", json);
      done();
    },
  });
  return reader;
}
