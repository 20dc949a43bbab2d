import { expect, test } from "@jest/globals";
import { withAgent } from "../cli/with-agent.js";

test("`act` takes a workflow's own actions, and a failing check cannot be approved over until it has passed", async () => {
  const project = withAgent({}, { test: "test -f fixed || test ! -f src/search.js" });
  const { run_id } = await project.json("run", "spec-plan-build", "-i", "spec=Search", "-i", "auto_fix=false");
  expect((await project.towpath("act", run_id, "qa")).stderr).toContain('cannot be used in "Spec Ready"');
  expect((await project.json("act", run_id, "plan")).current_step_id).toBe("plan");
  expect((await project.json("act", run_id, "build")).current_step_id).toBe("review");
  expect((await project.towpath("approve", run_id)).stderr).toContain("cannot be approved yet");
  project.write({ fixed: "" });
  await project.json("resume", run_id);
  expect((await project.json("approve", run_id)).status).toBe("completed");
});
