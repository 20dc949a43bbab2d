type Values = Record<string, unknown>;

/** One combination of a matrix. */
export interface Leg {
  values: Values;
  /** The values that GitHub puts in the job's name. Those that `include` adds to a combination are not among them. */
  shown: string[];
}

const MAX_LEGS = 256;
const MAX_NAME = 100;

function isMapping(value: unknown): value is Values {
  return typeof value === "object" && value !== null;
}

/** A filter names only the parts that it cares about, and compares them as `==` does in an expression. */
function matches(filter: unknown, value: unknown): boolean {
  if (isMapping(filter)) {
    return isMapping(value) && Object.entries(filter).every(([key, part]) => matches(part, value[key]));
  }
  if (typeof filter === "string" && typeof value === "string") return filter.toLowerCase() === value.toLowerCase();
  return Number(filter ?? 0) === Number(value ?? 0);
}

function listScalars(value: unknown): string[] {
  if (isMapping(value)) return Object.values(value).flatMap(listScalars);
  return value === null || value === "" ? [] : [String(value)];
}

function multiply(vectors: Values): Values[] {
  let combinations: Values[] = Object.keys(vectors).length > 0 ? [{}] : [];
  for (const [key, vector] of Object.entries(vectors)) {
    if (!Array.isArray(vector) || vector.length === 0) {
      throw new Error(`Matrix vector '${key}' does not contain any values`);
    }
    // Far more than `exclude` could bring back under the limit.
    if (combinations.length * vector.length > MAX_LEGS ** 2) throw new Error("The matrix is too large");
    combinations = combinations.flatMap((values) => vector.map((value) => ({ ...values, [key]: value })));
  }
  return combinations;
}

/** Takes `strategy.matrix` with its expressions evaluated. Throws where GitHub fails the job. */
export function expandMatrix(matrix: unknown): Leg[] {
  if (!isMapping(matrix)) throw new Error(`Unexpected value '${matrix}' for the matrix`);
  const { include, exclude, ...vectors } = matrix;
  const [additions, exclusions] = [include, exclude].map((list) => (list ?? []) as Values[]);
  const unknown = exclusions.flatMap(Object.keys).find((key) => !(key in vectors));
  if (unknown) throw new Error(`Matrix exclude key '${unknown}' does not match any key within the matrix`);

  const toLeg = (values: Values): Leg => ({ values: { ...values }, shown: listScalars(values) });
  const combinations = multiply(vectors)
    .filter((values) => !exclusions.some((filter) => matches(filter, values)))
    .map(toLeg);
  const legs = [...combinations];
  for (const addition of additions) {
    const filter = Object.fromEntries(Object.entries(addition).filter(([key]) => key in vectors));
    const extra = Object.fromEntries(Object.entries(addition).filter(([key]) => !(key in vectors)));
    const extended = combinations.filter(({ values }) => matches(filter, values));
    for (const { values } of extended) Object.assign(values, extra);
    if (extended.length === 0) legs.push(toLeg({ ...filter, ...extra }));
  }
  if (legs.length === 0) throw new Error("The matrix has no combination");
  if (legs.length > MAX_LEGS) throw new Error(`The matrix has ${legs.length} combinations; the limit is ${MAX_LEGS}`);
  return legs;
}

/** The name of a job whose own `name` does not read the matrix. */
export function nameLeg(name: string, { shown }: Leg): string {
  const full = shown.length > 0 ? `${name} (${shown.join(", ")})` : name;
  return full.length > MAX_NAME ? `${full.slice(0, MAX_NAME - 3)}...` : full;
}
