import { bind } from "../../engine/gates/binding.js";
import { awaited } from "../../engine/state.js";
import { openQuestionsReply } from "../render/questions.js";
import { postedAnnouncements } from "../thread/announcements.js";
import { momentOf } from "./binding-problem.js";
import { carryOut } from "./carry-out.js";
import { type CommandContext, type InputResponse, refuse, refuseNow } from "./input.js";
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
  const response = carryOut(context, { kind: "answer", text: visibleText(command.text) }, input.by, {
    reaction: "rocket",
  });
  if ("refused" in response || !current.run.state.stop) return response;
  const answered = new Set(visit.answers?.keys());
  return { reaction: "+1", reply: openQuestionsReply(reader.site, visit.request.questions, answered) };
}
