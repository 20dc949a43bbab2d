import { existsSync } from "node:fs";
import { get } from "node:http";
import { delimiter, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { startAppStage } from "../../playground/app-stage.js";
import { Story } from "../../playground/story.js";
import { servePage } from "../../playground/web/page.js";
import { loadToolPackage } from "../tools.js";

const { chromium } = loadToolPackage("playwright-core");

let stage, address, browser;

beforeAll(async () => {
  const executablePath = ["chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
    .find(existsSync);
  if (!executablePath) throw new Error("Chromium is not on PATH. Install your system's chromium package.");
  stage = await startAppStage({ config: { workflows: { "spec-plan-build": { inputs: { auto_plan: true } } } } });
  address = servePage(stage);
  browser = await chromium.launch({ executablePath });
});

afterAll(async () => {
  await browser?.close();
  await stage?.stop();
});

async function visit(url) {
  const page = await browser.newPage();
  const faults = [];
  page.setDefaultTimeout(120_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url().startsWith(stage.github.url) || faults.push(request.url()));
  await page.goto(url);
  return { page, faults };
}

test("an issue is labelled, its plan is read, and only a writer's click turns its check green", async () => {
  const { page, faults } = await visit(address);
  const press = (name) => page.getByRole("button", { name, exact: true }).click();
  const comment = async (login, body) => {
    await page.getByLabel("Act as").selectOption(login);
    await page.getByLabel("Comment").fill(body);
    await press("Comment");
  };
  const check = (name, state) =>
    page.locator(".check", { has: page.getByText(name, { exact: true }) }).getByTitle(state);

  await page.getByLabel("Description").fill("Find a note by its title. [[builder: flaw]]");
  await press("Open issue");
  await page.getByLabel("Label", { exact: true }).fill("towpath");
  await press("Add label");
  await page.locator(".event").getByRole("link", { name: "#2" }).click();

  const gate = page.locator(".comment", { has: page.locator("h3", { hasText: "Review the plan" }) }).last();
  await gate.getByText("Read plan.md here").click();
  await gate.locator(".diagram svg", { hasText: "matching notes" }).waitFor();
  expect(await gate.getByRole("columnheader").allTextContents()).toEqual(["Criterion", "Test"]);
  expect(await gate.locator(".markdown > ul > li").allTextContents()).toEqual([
    "/approve to go on",
    "/revise <what to change> to send it back",
  ]);
  await check("towpath/plan", "action_required").waitFor();
  for (const width of [390, 1280]) {
    await page.setViewportSize({ width, height: 720 });
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(width);
  }

  await comment("reader", "/approve");
  await page.locator(".comment", { hasText: "@reader" }).waitFor();
  await page.locator(".reactions").getByTitle("-1").waitFor();
  expect(await check("towpath/plan", "action_required").count()).toBe(1);
  expect(await gate.locator(".diagram").isVisible()).toBe(true);

  await press("Approve");
  await page
    .locator(".check")
    .getByRole("alert")
    .filter({ hasText: /^40[34]/ })
    .waitFor();
  await page.getByLabel("Act as").selectOption("writer");
  await press("Approve");
  await check("towpath/plan", "success").waitFor();
  await check("towpath/review", "action_required").waitFor();
  await page.getByText("This comment was marked as").first().waitFor();
  await page.getByText("The files", { exact: true }).click();
  await page.getByRole("link", { name: "src/search.js", exact: true }).click();
  await page.locator(".numbered", { hasText: "export function search" }).waitFor();
  await page.goBack();

  await press("Review: approve");
  await check("towpath", "success").waitFor();
  expect(await page.locator(".check").getByRole("button").count()).toBe(0);
  expect((await page.locator(".timeline").textContent()).match(/Started fresh|TOWPATH_SESSION_KEY/g)).toHaveLength(2);
  await page.getByRole("link", { name: "Files changed" }).click();
  await page.locator(".added", { hasText: "export function search" }).waitFor();
  await stage.github.settled();
  expect([...faults, ...stage.github.violations]).toEqual([]);
}, 400_000);

test("a comment is formatted, and its scripts are dropped", async () => {
  const body =
    '- [x] done\n- [ ] open\n\n<script>document.title = "ran"</script><b onclick="alert(1)">bold</b> <a href="javascript:alert(1)">link</a>';
  const story = await Story.open(stage, { body });
  const { page, faults } = await visit(`${address}/issues/${story.issue}`);
  const shown = page.locator(".markdown");
  await shown.getByText("bold").waitFor();
  expect(await shown.getByRole("checkbox").evaluateAll((all) => all.map((box) => box.checked))).toEqual([true, false]);
  expect(await shown.innerHTML()).not.toMatch(/script|onclick/);
  expect(faults).toEqual([]);
});

test("the users' tokens are given only to a page at a loopback name", async () => {
  const status = (host) =>
    new Promise((resolve) => {
      get(`${stage.github.url}/_page/session`, { headers: { host } }, (reply) => resolve(reply.resume().statusCode));
    });
  expect([await status("localhost"), await status("example.com")]).toEqual([200, 403]);
});
