import { changesFiles } from "../../workflow/model.js";
import { code } from "../render/inert.js";
import { command as spell } from "../render/view.js";
import { isOneOff } from "../thread/one-off.js";
import { type CommandContext, findUnmerged, type InputResponse, inputsOf, type ReviewPlace, refuse } from "./input.js";
import type { Command } from "./syntax/parse-comment.js";
import { COMMANDS, worksInReviews } from "./syntax/table.js";

/** A command that was written in a review, with its place added to its words. Or the response, if it does not count there. */
export function readInReview(context: CommandContext, review: ReviewPlace): Command | InputResponse {
  const { reader, command } = context;
  if (command.name === "ask") return command;
  if (isPassedOn(context, review)) return {};
  if (!worksInReviews(command.word)) {
    const working = Object.keys(COMMANDS).filter(worksInReviews);
    return refuse(
      "command.in-review",
      `In a review, only ${working.map((name) => spell(reader.site, name)).join(" and ")} count. Nothing was done.`,
      `Post ${spell(reader.site, command.word)}${command.text && " with the same words"} as an ordinary comment on the pull request.`,
    );
  }
  if (review.path === undefined || command.text === "") return command;
  return {
    ...command,
    text: `${command.text}\n\nThis was said on ${code(review.path)}, in review thread ${review.thread}.`,
  };
}

/** A request for changes takes its comments to the run's agent by itself. */
function isPassedOn(context: CommandContext, { id }: ReviewPlace): boolean {
  const current = findUnmerged(context);
  if (!current || isOneOff(current) || !changesFiles(current.bundle.root)) return false;
  const inputs = inputsOf(context.reader.timelines, []);
  return inputs.some((input) => input.kind === "review" && input.id === id && !input.approves);
}
