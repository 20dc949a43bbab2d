import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { Ajv, ValidateFunction } from "ajv";
import { routes } from "../routes/index.js";
import type { Route } from "./route.js";
import { findToolPackage } from "./tool-packages.js";

const require = createRequire(import.meta.url);
const ANNOTATIONS = ["description", "example", "examples", "title", "discriminator", "default"];
const EXTRACT_FORMAT = 1;

interface Extract {
  operations: Record<string, { query: object; body?: object; responses: Record<string, object | null> }>;
  schemas: Record<string, object>;
}

/** OpenAPI 3.0 to JSON Schema: `nullable` also widens enums and combinations. */
function convert(schema: any, reference: (name: string) => void): any {
  if (schema.$ref) {
    const name = schema.$ref.split("/").at(-1);
    reference(name);
    return { $ref: name };
  }
  const { nullable, ...result } = schema;
  const inner = (part: any): any => convert(part, reference);
  for (const key of ANNOTATIONS) delete result[key];
  for (const key of ["items", "additionalProperties", "not"]) {
    if (typeof result[key] === "object") result[key] = inner(result[key]);
  }
  for (const key of ["oneOf", "anyOf", "allOf"]) if (result[key]) result[key] = result[key].map(inner);
  if (result.properties) {
    result.properties = Object.fromEntries(Object.entries(result.properties).map(([key, part]) => [key, inner(part)]));
  }
  if (!nullable) return result;
  const simple = result.type && !result.enum && !result.oneOf && !result.anyOf && !result.allOf;
  return simple ? { ...result, nullable } : { if: { type: "null" }, else: result };
}

function extract(source: string, served: Route[]): Extract {
  const api = JSON.parse(readFileSync(source, "utf8"));
  const result: Extract = { operations: {}, schemas: {} };
  const follow = (node: any): any =>
    node.$ref
      ?.split("/")
      .slice(1)
      .reduce((at: any, key: string) => at[key], api) ?? node;
  const reference = (name: string): void => {
    if (name in result.schemas) return;
    result.schemas[name] = {};
    result.schemas[name] = convert(api.components.schemas[name], reference);
  };
  const schemaOf = (holder: any): any => {
    const schema = holder && follow(holder).content?.["application/json"]?.schema;
    return schema && convert(schema, reference);
  };
  for (const { method, path } of served) {
    const operation = api.paths[path]?.[method.toLowerCase()];
    if (!operation) throw new Error(`GitHub's OpenAPI description has no ${method} ${path}`);
    const query = (operation.parameters ?? []).map(follow).filter((parameter: any) => parameter.in === "query");
    result.operations[`${method} ${path}`] = {
      query: {
        properties: Object.fromEntries(
          query.map(({ name, schema }: any) => [name, convert(follow(schema), reference)]),
        ),
      },
      body: schemaOf(operation.requestBody),
      responses: Object.fromEntries(
        Object.entries(operation.responses).map(([status, response]) => [status, schemaOf(response) ?? null]),
      ),
    };
  }
  return result;
}

/** The whole description is 13 MB, so the part that is served is kept between runs. */
function cachedExtract(): Extract {
  const manifest = join(findToolPackage("@octokit/openapi"), "package.json");
  const served = routes.filter((route) => route.described);
  const inputs = [EXTRACT_FORMAT, require(manifest).version, served.map(({ method, path }) => method + path)];
  const key = createHash("sha1").update(JSON.stringify(inputs)).digest("hex");
  const file = join(dirname(manifest), "../../.cache/local-github", `${key}.json`);
  if (!existsSync(file)) {
    const source = join(dirname(manifest), "generated/api.github.com.json");
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(`${file}.${process.pid}`, JSON.stringify(extract(source, served)));
    renameSync(`${file}.${process.pid}`, file);
  }
  return JSON.parse(readFileSync(file, "utf8"));
}

function createAjv(coerceTypes: boolean): Ajv {
  const options = { strict: false, logger: false, meta: false, validateSchema: false, inlineRefs: false, coerceTypes };
  const ajv = require("ajv-formats")(new (require("ajv"))({ ...options, code: { optimize: false } }));
  // A bot's address has brackets in it, which GitHub's own description would refuse.
  return ajv.addFormat("email", /^\S+@\S+$/);
}

let loaded: { operations: Extract["operations"]; exact: Ajv; coercing: Ajv } | undefined;

function description(): NonNullable<typeof loaded> {
  if (!loaded) {
    const { operations, schemas } = cachedExtract();
    loaded = { operations, exact: createAjv(false), coercing: createAjv(true) };
    for (const [name, schema] of Object.entries(schemas)) loaded.exact.addSchema(schema, name);
  }
  return loaded;
}

function problem(ajv: Ajv, schema: object, value: unknown, dataVar: string): string | undefined {
  const validate: ValidateFunction = ajv.compile(schema);
  return validate(value) ? undefined : ajv.errorsText(validate.errors?.slice(0, 6), { dataVar });
}

export function requestProblem({ method, path }: Route, query: object, body: unknown): string | undefined {
  const { operations, exact, coercing } = description();
  const operation = operations[`${method} ${path}`];
  if (!operation) return undefined;
  const plain: Record<string, unknown> = { ...query };
  // `created` is described as a time, but GitHub's text for it says that it takes a range.
  if (typeof plain.created === "string") plain.created = plain.created.replace(/^>=/, "");
  const inQuery = Object.keys(plain).length > 0 ? problem(coercing, operation.query, plain, "query") : undefined;
  return inQuery ?? (operation.body && problem(exact, operation.body, body, "body"));
}

export function responseProblem({ method, path }: Route, status: number, body: unknown): string | undefined {
  const { operations, exact } = description();
  const schema = operations[`${method} ${path}`]?.responses[status];
  if (schema === undefined) return `status ${status} is not described`;
  return schema ? problem(exact, schema, body, "response") : undefined;
}
