import { describe, expect, test } from "@jest/globals";
import fc from "fast-check";
import { bind, type Moment, type Posted } from "../../../src/engine/gates/binding.js";

const [A, B, C] = ["a", "b", "c"].map((digit) => digit.repeat(40));

const timeOf = (second: number) => new Date(Date.UTC(2027, 0, 1, 0, 0, second)).toISOString();
const comment = (second: number, commentId = second * 10): Moment => ({ at: timeOf(second), commentId });
const review = (second: number): Moment => ({ at: timeOf(second) });

const BOUND = { kind: "bound" };
const EARLY = { kind: "early" };
const moved = (seen: string) => ({ kind: "moved", seen });
const justMoved = (seen: string) => ({ kind: "moved", seen, justNow: true });

describe("a gate that was announced once, at second 100 and commit A", () => {
  const posted = [{ asking: 1, commit: A, moment: comment(100) }];

  test.each([
    ["a later comment", A, comment(101), undefined, BOUND],
    ["a later review", A, review(101), undefined, BOUND],
    ["an earlier comment", A, comment(99), undefined, EARLY],
    ["an earlier review", A, review(99), A, EARLY],
    ["a comment just before it, in the same second", A, comment(100, 999), undefined, EARLY],
    ["a comment just after it, in the same second", A, comment(100, 1001), undefined, BOUND],
    ["a comment with an earlier id and a later time", A, comment(101, 999), undefined, EARLY],
    ["a review in the same second", A, review(100), A, BOUND],
    ["an earlier comment that names the head", A, comment(99), A, EARLY],
    ["a comment that names the head in short", A, comment(101), A.slice(0, 7), BOUND],
    ["a comment that names another commit", A, comment(101), "1234567", moved("1234567")],
    ["a comment after a push that is not announced yet", B, comment(900), undefined, moved(A)],
    ["a comment that names the commit from before that push", B, comment(101), A, moved(A)],
    ["a comment that names the commit of that push", B, comment(101), B, BOUND],
    ["a comment when the branch is gone", undefined, comment(101), undefined, moved(A)],
    ["a comment that names a commit when the branch is gone", undefined, comment(101), A, moved(A)],
  ])("%s", (_, head, sent, named, binding) => {
    expect(bind(posted, { asking: 1, head }, sent, named)).toEqual(binding);
  });
});

describe("a gate that was announced at commit A, and at second 200 again for a push of B", () => {
  const posted = [
    { asking: 1, commit: A, moment: comment(100) },
    { asking: 1, commit: B, replaces: A, moment: comment(200) },
  ];

  test.each([
    ["a comment between the two", B, comment(150), undefined, moved(A)],
    ["a comment between the two that names B", B, comment(150), B, BOUND],
    ["a comment 9 seconds after the second", B, comment(209), undefined, justMoved(A)],
    ["a comment 10 seconds after the second", B, comment(210), undefined, BOUND],
    ["a comment at once that names B", B, comment(201), B, BOUND],
    ["a much later review of A", B, review(900), A, moved(A)],
    ["a comment after yet another push", C, comment(900), undefined, moved(B)],
  ])("%s", (_, head, sent, named, binding) => {
    expect(bind(posted, { asking: 1, head }, sent, named)).toEqual(binding);
  });
});

describe("a second gate, announced at second 200", () => {
  test.each([
    ["a comment meant for the first", A, comment(150), undefined, EARLY],
    ["a review meant for the first", A, review(150), A, EARLY],
    ["a review in that second, when both gates are at one commit", A, review(200), A, EARLY],
    ["a review in that second, when the second gate has a commit of its own", B, review(200), B, BOUND],
    ["a review a second later", A, review(201), A, BOUND],
    ["a comment in that second, which its id puts in order", A, comment(200, 2001), undefined, BOUND],
  ])("%s", (_, commit, sent, named, binding) => {
    const posted = [
      { asking: 1, commit: A, moment: comment(100) },
      { asking: 2, commit, moment: comment(200) },
    ];
    expect(bind(posted, { asking: 2, head: commit }, sent, named)).toEqual(binding);
  });
});

test("nothing binds to a gate that has not been announced", () => {
  expect(bind([], { asking: 1, head: A }, comment(100), A)).toEqual(EARLY);
  expect(bind([{ asking: 1, commit: A, moment: comment(1) }], { asking: 2, head: A }, comment(100))).toEqual(EARLY);
});

test("a gate of a run without commits binds until there is one", () => {
  const posted = [{ asking: 1, moment: comment(100) }];
  expect(bind(posted, { asking: 1 }, comment(101))).toEqual(BOUND);
  expect(bind(posted, { asking: 1, head: A }, comment(101))).toEqual(moved(""));
});

const happenings = fc.array(
  fc.oneof(fc.constantFrom("push", "next gate", "announce", "announce"), fc.constantFrom(1, 9, 10, 60)) as fc.Arbitrary<
    string | number
  >,
  { maxLength: 8 },
);

/** A thread in its true order, which `bind` can only work out from ids and whole seconds. A number lets seconds pass. */
class Thread {
  readonly posted: Posted[] = [];
  asking = 1;
  head = "1".padEnd(40, "f");
  second = 0;
  #count = 1;

  play(list: (string | number)[]) {
    for (const happening of list) {
      if (typeof happening === "number") this.second += happening;
      if (happening === "push") this.head = String(++this.#count).padEnd(40, "f");
      if (happening === "next gate") this.asking += 1;
      if (happening === "announce") this.#announce();
    }
    return this;
  }

  now = () => comment(this.second, ++this.#count);

  #announce() {
    const last = this.posted.at(-1);
    const replaces = last?.asking === this.asking ? last.commit : undefined;
    if (replaces !== this.head)
      this.posted.push({ asking: this.asking, commit: this.head, replaces, moment: this.now() });
  }
}

/** A person decides somewhere in a thread, and a job reads their decision when more has happened. */
const decisions = fc
  .record({ before: happenings, after: happenings, how: fc.constantFrom("comment", "named", "review") })
  .map(({ before, after, how }) => {
    const thread = new Thread().play(before);
    const shown = thread.posted.at(-1);
    const { head, second } = thread;
    const sent = how === "review" ? review(second) : thread.now();
    const named = how === "comment" ? undefined : head;
    thread.play(after);
    return { thread, how, shown, sent, named, binding: bind(thread.posted, thread, sent, named) };
  });

const SEEDED = { seed: 20_270_102, numRuns: 3000 };

test("a decision binds only to a commit that its sender was shown or named", () => {
  const bound = fc.sample(decisions, SEEDED).filter(({ binding }) => binding.kind === "bound");
  expect(bound.length).toBeGreaterThan(100);
  for (const { thread, shown, named } of bound) expect(named ?? shown?.commit).toBe(thread.head);
});

test("a comment never binds to a gate that was announced after it", () => {
  fc.assert(
    fc.property(decisions, ({ thread, how, shown, binding }) => {
      if (how !== "review") expect(binding.kind === "early").toBe(shown?.asking !== thread.asking);
    }),
    SEEDED,
  );
});

test("a review of one gate never binds to the next at the same commit", () => {
  fc.assert(
    fc.property(decisions, ({ thread, how, shown, named, binding }) => {
      if (how === "review" && shown?.commit === named && shown?.asking !== thread.asking)
        expect(binding.kind).not.toBe("bound");
    }),
    SEEDED,
  );
});

test("whatever came before, a gate can be decided ten seconds after it is announced, or at once by naming its commit", () => {
  fc.assert(
    fc.property(happenings, (before) => {
      const thread = new Thread().play([...before, "announce"]);
      expect(bind(thread.posted, thread, thread.now(), thread.head.slice(0, 7))).toEqual(BOUND);
      thread.play([10]);
      expect(bind(thread.posted, thread, thread.now())).toEqual(BOUND);
      expect(bind(thread.posted, thread, review(thread.second), thread.head)).toEqual(BOUND);
    }),
    SEEDED,
  );
});
