import { sameLogin } from "../../engine/gates/approvers.js";
import { bind } from "../../engine/gates/binding.js";
import { awaited } from "../../engine/state.js";
import { otherQuestionsProblem } from "../render/binding.js";
import { answersNote, openQuestionsReply } from "../render/questions.js";
import { postedAnnouncements } from "../thread/announcements.js";
import { ownComments } from "../thread/comments.js";
import { parseReplyKey } from "../thread/markers.js";
import { carryOut } from "./carry-out.js";
import { type CommandContext, type InputResponse, inputsOf, refuse, refuseNow } from "./input.js";
import { findOtherAnnouncement, momentOf } from "./other-announcement.js";
import { visibleText } from "./syntax/visible-text.js";

export function answer(context: CommandContext): InputResponse {
  const { store, reader, input, command } = context;
  const { current } = store;
  const visit = current && awaited(current.run.state);
  if (!current || visit?.request.kind !== "questions") return refuseNow(context);
  if (bind(postedAnnouncements(store.thread, reader), { asking: visit.asking }, momentOf(context)).kind === "early") {
    return refuse(
      "answer.early",
      "This was sent before the open questions were asked.",
      "Read them, then answer again.",
    );
  }
  const other = findOtherAnnouncement(context, current, visit);
  if (other && (other.because === "quoted" || !wasTold(context)))
    return { refused: otherQuestionsProblem(reader.site, other.because) };
  const response = carryOut(context, { kind: "answer", text: visibleText(command.text) }, input.by, {
    reaction: "rocket",
  });
  if ("refused" in response) return response;
  const answers = visit.answers ?? new Map();
  if (current.run.state.stop)
    return { reaction: "+1", reply: openQuestionsReply(reader.site, visit.request.questions, answers) };
  store.enqueue(`understood-${input.key}`, { kind: "note", body: answersNote(answers) });
  return response;
}

/** Questions have no name to give, so a sender whom Towpath has replied to since they were asked counts as knowing them. */
function wasTold({ store, reader, input }: CommandContext): boolean {
  const askedIn = postedAnnouncements(store.thread, reader).at(-1)?.moment.commentId ?? 0;
  const since = ownComments(reader).filter(({ id }) => id > askedIn && id < input.id);
  const answered = new Set(since.map(({ key }) => parseReplyKey(key)?.input));
  return inputsOf(reader.timelines, []).some(({ key, by }) => answered.has(key) && sameLogin(by, input.by));
}
