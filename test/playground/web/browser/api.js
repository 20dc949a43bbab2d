export const { repo, tokens } = await (await fetch("/_page/session")).json();

/** Kept for each tab, so that two tabs can be two people. */
export const user = () => sessionStorage.getItem("user") ?? "writer";
export const actAs = (login) => sessionStorage.setItem("user", login);

async function request(method, path, body) {
  const response = await fetch(path.replace(/^~/, `/repos/${repo}`), {
    method,
    headers: { authorization: `token ${tokens[user()]}` },
    body: body && JSON.stringify(body),
    cache: "no-store",
  });
  if (response.ok) return response;
  const { message, errors = [] } = await response.json();
  throw new Error([`${response.status}: ${message}`, ...errors.map((error) => error.message ?? error)].join(". "));
}

/** In a path, `~` is the repository. */
export async function api(method, path, body) {
  const response = await request(method, path, body);
  return response.headers.get("content-type")?.includes("json") ? response.json() : response.text();
}

export const get = (path) => api("GET", path);

/** Every page of a list. */
export async function list(path) {
  const items = [];
  for (let next = `${path}${path.includes("?") ? "&" : "?"}per_page=100`; next; ) {
    const response = await request("GET", next);
    items.push(...(await response.json()));
    const link = /<([^>]+)>; rel="next"/.exec(response.headers.get("link") ?? "")?.[1];
    next = link?.replace(/^https?:\/\/[^/]+/, "");
  }
  return items;
}

/** The reason for hiding each hidden comment, by node id. Only GraphQL tells. */
export async function hiddenComments(comments) {
  const query = "query($ids: [ID!]!) { nodes(ids: $ids) { ... on IssueComment { id minimizedReason } } }";
  const reasons = new Map();
  for (let at = 0; at < comments.length; at += 100) {
    const ids = comments.slice(at, at + 100).map(({ node_id }) => node_id);
    const { data } = await api("POST", "/graphql", { query, variables: { ids } });
    for (const node of data?.nodes ?? []) reasons.set(node.id, node.minimizedReason);
  }
  return reasons;
}
