import { type Delivery, Registration } from "../apps/registration.js";
import { found, HttpError, timestamp } from "../core/http.js";
import { type Call, created, ok, type Reply, route } from "../core/route.js";
import { appJson, type Json } from "../json/accounts.js";
import type { Permissions } from "../model/types.js";

function registrationOf({ hub, actor }: Call): Registration {
  return found(hub.registrations.find(({ app }) => app.user === actor.user));
}

function showInstallation(call: Call): Reply {
  const { hub, params } = call;
  const registration = registrationOf(call);
  const repo = found(hub.repository(`${params.owner}/${params.repo}`));
  found(registration.repositories.has(repo));
  const { app, manifest } = registration;
  const id = registration.installationId(repo);
  return ok({
    id,
    app_id: app.id,
    app_slug: app.slug,
    account: null,
    target_id: repo.owner.id,
    target_type: repo.owner.type,
    repository_selection: "selected",
    permissions: manifest.default_permissions,
    events: manifest.default_events,
    access_tokens_url: `${hub.url}/app/installations/${id}/access_tokens`,
    repositories_url: `${hub.url}/installation/repositories`,
    html_url: `${hub.url}/settings/installations/${id}`,
    created_at: repo.createdAt,
    updated_at: repo.createdAt,
    single_file_name: null,
    suspended_by: null,
    suspended_at: null,
  });
}

/** A token here belongs to one repository, so the request must name exactly one. */
function createToken(call: Call): Reply {
  const { hub, params, body } = call;
  const registration = registrationOf(call);
  const installed = [...registration.repositories].filter(
    (repo) => registration.installationId(repo) === Number(params.installation_id),
  );
  found(installed[0]);
  const repo = installed.find(({ id }) => String(id) === String(body.repository_ids));
  if (!repo) throw new HttpError(422, "There is at least one repository that is not accessible to the installation.");
  const granted = registration.manifest.default_permissions;
  const permissions: Permissions = body.permissions ?? granted;
  if (Object.entries(permissions).some(([name, level]) => granted[name] !== "write" && granted[name] !== level))
    throw new HttpError(422, "The permissions requested are not granted to this installation.");
  const { app, tokenSeconds } = registration;
  return created({
    token: hub.installationToken(app, repo, permissions, tokenSeconds),
    expires_at: timestamp(hub.now() + tokenSeconds * 1000),
    permissions,
    repository_selection: "selected",
  });
}

function outcomeOf({ status = 0 }: Delivery): string {
  return status >= 200 && status < 400 ? "success" : "failure";
}

function deliveryJson(registration: Registration, delivery: Delivery): Json {
  const { id, guid, event, action, repo, redelivery, at, status, milliseconds = 0 } = delivery;
  return {
    id,
    guid,
    event,
    action,
    redelivery,
    delivered_at: at,
    duration: milliseconds / 1000,
    status: outcomeOf(delivery) === "success" ? "OK" : "Failed",
    status_code: status,
    installation_id: registration.installationId(repo),
    repository_id: repo.id,
  };
}

function deliveryOf(call: Call): Delivery {
  return found(registrationOf(call).deliveries.find(({ id }) => id === Number(call.params.delivery_id)));
}

function listDeliveries(call: Call): Reply {
  const { query, url } = call;
  const registration = registrationOf(call);
  const older = registration.deliveries
    .filter((delivery) => delivery.status !== undefined && delivery.id < Number(query.cursor ?? Infinity))
    .filter((delivery) => outcomeOf(delivery) === (query.status ?? outcomeOf(delivery)))
    .reverse();
  const page = older.slice(0, Math.min(Number(query.per_page ?? 30), 100));
  const next = new URL(url);
  next.searchParams.set("cursor", String(page.at(-1)?.id));
  const headers = page.length < older.length ? { link: `<${next}>; rel="next"` } : undefined;
  return { ...ok(page.map((delivery) => deliveryJson(registration, delivery))), headers };
}

export const appRoutes = [
  route("GET /app", "jwt", "none", (call) => ok(appJson(call.hub, registrationOf(call).app))),
  route("GET ~/installation", "jwt", "none", showInstallation),
  route("POST /app/installations/{installation_id}/access_tokens", "jwt", "none", createToken),
  route("GET /app/hook/config", "jwt", "none", (call) =>
    ok({ url: registrationOf(call).manifest.hook_attributes.url, content_type: "json" }),
  ),
  route("GET /app/hook/deliveries", "jwt", "none", listDeliveries),
  route("GET /app/hook/deliveries/{delivery_id}", "jwt", "none", (call) => {
    const delivery = deliveryOf(call);
    return ok({
      ...deliveryJson(registrationOf(call), delivery),
      request: { headers: {}, payload: JSON.parse(delivery.body) },
      response: { headers: {}, payload: null },
    });
  }),
  route("POST /app/hook/deliveries/{delivery_id}/attempts", "jwt", "none", (call) => {
    call.hub.deliveries.track(registrationOf(call).send(deliveryOf(call)));
    return { status: 202, json: {} };
  }),
  route("POST /app-manifests/{code}/conversions", "code", "none", ({ hub, params }) => {
    const registration = new Registration(hub, found(hub.manifests.get(params.code)));
    hub.manifests.delete(params.code);
    return created({
      ...appJson(hub, registration.app),
      client_id: `Iv1.${registration.app.id}`,
      client_secret: "unused",
      webhook_secret: registration.webhookSecret,
      pem: registration.privateKey,
    });
  }),
];
