import type { ReactionEffect } from "../thread/events.js";
import type { Api } from "./api.js";

export function addReaction({ octokit, repo }: Api, reaction: ReactionEffect, request?: object): Promise<unknown> {
  const fields = { ...repo, comment_id: reaction.comment, content: reaction.content, request };
  if (reaction.inline) return octokit.reactions.createForPullRequestReviewComment(fields);
  return octokit.reactions.createForIssueComment(fields);
}
