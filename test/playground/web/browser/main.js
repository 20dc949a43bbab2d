import { runPage, runsPage } from "./actions.js";
import { actAs, repo, tokens, user } from "./api.js";
import { commitPage, comparePage, contentPage, filesPage } from "./code.js";
import { fill, h, link } from "./dom.js";
import { issuesPage } from "./issues.js";
import { threadPage } from "./thread.js";

/** A page fills `main`, and may return a function that brings it up to date. */
const PAGES = [
  [/^(?:issues|pulls)?$/, issuesPage],
  [/^(?:issues|pull)\/(\d+)$/, threadPage],
  [/^pull\/(\d+)\/files$/, filesPage],
  [/^(?:blob|tree)\/([^/]+)\/?(.*)$/, contentPage],
  [/^commit\/(\w+)$/, commitPage],
  [/^compare\/(.+?)\.{2,3}(.+)$/, comparePage],
  [/^actions$/, runsPage],
  [/^actions\/runs\/(\d+)(?:\/.*)?$/, runPage],
];
const POLL_MS = 700;

const $ = (selector) => document.querySelector(selector);

fill(
  $("#user"),
  Object.keys(tokens).map((login) => h("option", { selected: login === user() }, login)),
).onchange = ({ target }) => actAs(target.value);
fill(
  $("nav"),
  h("b", repo),
  link("issues", "Issues and pull requests"),
  link("tree/HEAD", "Code"),
  link("actions", "Actions"),
);

function open() {
  const path = location.pathname.slice(repo.length + 2).replace(/\/$/, "");
  for (const [pattern, page] of PAGES) {
    const match = pattern.exec(path);
    if (match) return page($("main"), ...match.slice(1));
  }
  throw new Error("The playground has no such page.");
}

let update;
let seen;

async function poll() {
  try {
    const { changes, running } = await (await fetch("/_page/pulse")).json();
    fill($("#jobs"), running > 0 && link("actions", `● ${running} running`));
    if (changes !== seen) {
      update ??= (await open()) ?? (() => {});
      await update();
      // The target of a link to a comment or a line exists only now.
      if (seen === undefined && location.hash) location.replace(location.hash);
      seen = changes;
    }
    $("#fault").textContent = "";
  } catch (error) {
    $("#fault").textContent = error instanceof TypeError ? `The playground does not answer. ${error}` : error.message;
  }
  setTimeout(poll, POLL_MS);
}

poll();
