import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, beforeAll } from "@jest/globals";
import { Project, trace, workflow } from "../../cli/project.js";

const served = new Map<string, any>();
const server = createServer((request, response) => {
  const body = served.get(request.url ?? "");
  if (typeof body === "function") body(response);
  else response.writeHead(body === undefined ? 404 : 200).end(body);
});
export let origin;
beforeAll(async () => {
  await once(server.listen(0, "127.0.0.1"), "listening");
  origin = `http://127.0.0.1:${(server.address() as any).port}`;
});
afterAll(() => {
  server.closeAllConnections();
  server.close();
});

export function serve(path, body) {
  served.set(path, body);
  return origin + path;
}

export const demo = (version, steps = [trace("say", `demo ${version}`)]) =>
  workflow(steps, { workflow: { id: "demo", name: "Demo", version } });

export function publish(name, version, more = {}, text = demo(version)) {
  const entry = {
    name: "Demo",
    description: `From ${name}`,
    version,
    tags: ["Sample"],
    url: serve(`/${name}/${version}.yml`, text),
    ...more,
  };
  return serve(`/${name}.json`, JSON.stringify({ workflows: { demo: entry } }));
}

/** Both variables are set, so that no command ever turns to the default catalogs. */
export function using(url, files = {}) {
  const project = new Project(files);
  project.env.SPECKIT_WORKFLOW_CATALOG_URL = project.env.SPECKIT_STEP_CATALOG_URL = url;
  return project;
}
