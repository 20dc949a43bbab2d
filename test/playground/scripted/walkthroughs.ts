import { REQUEST, TITLE } from "../story.js";

/** An issue, its label, and the comments that take its run to the end on the playground's sample. */
export interface Walkthrough {
  issue: { title: string; body: string };
  label: string;
  replies: string[];
}

const issue = { title: TITLE, body: REQUEST };

export const WALKTHROUGHS = {
  "spec-plan-build": { issue, label: "towpath:spec-plan-build", replies: ["/approve", "/approve", "/approve"] },
  speckit: {
    issue,
    label: "towpath:speckit",
    replies: ["/revise Say that the notes themselves are never changed.", "/approve", "/approve"],
  },
  converge: {
    issue: { title: TITLE, body: "With many notes it is hard to find one. Put a search box above the list." },
    label: "towpath:converge",
    replies: [
      "/answer 1b 2: As stored, newest last",
      "/approve",
      "/revise Mock-ups are at https://example.com/search. Keep the box in view while scrolling.",
      "/freeze",
      "/tick 1 2",
      "/waive 3: accents can wait",
      "/parallel",
    ],
  },
  evidence: {
    issue: { title: "Search and remove notes", body: "Build the spec in .kiro/specs/search." },
    label: "towpath:evidence",
    replies: ["/again Filter the list by id, whatever it holds."],
  },
  bugfix: {
    issue: { title: "Blank notes are stored", body: "The bug is described in .kiro/specs/blank-title." },
    label: "towpath:evidence",
    replies: ["/approve"],
  },
  qa: { issue, label: "towpath:qa", replies: ["/approve"] },
} satisfies Record<string, Walkthrough>;
