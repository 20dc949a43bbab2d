export interface ApiRequest {
  method: string;
  /** A path with its query, or a whole URL. */
  url: string;
  /** Names in lower case. */
  headers: Record<string, string | undefined>;
  body?: string;
}

export interface ApiResponse {
  status: number;
  headers: Record<string, string>;
  body?: string | Buffer;
}

/** The client gets no answer at all. */
export const CUT: ApiResponse = { status: 0, headers: {} };

export function timestamp(milliseconds: number): string {
  return `${new Date(milliseconds).toISOString().slice(0, 19)}Z`;
}

export function jsonResponse(status: number, body: unknown, headers: Record<string, string> = {}): ApiResponse {
  return {
    status,
    headers: { "content-type": "application/json; charset=utf-8", ...headers },
    body: JSON.stringify(body),
  };
}

export class HttpError extends Error {
  readonly status: number;
  readonly errors: unknown[] | undefined;
  readonly headers: Record<string, string>;

  constructor(status: number, message: string, errors?: unknown[], headers: Record<string, string> = {}) {
    super(message);
    this.status = status;
    this.errors = errors;
    this.headers = headers;
  }

  toResponse(): ApiResponse {
    const { status, message, errors } = this;
    const body = { message, errors, documentation_url: "https://docs.github.com/rest", status: String(status) };
    return jsonResponse(status, body, this.headers);
  }
}

export function invalid(resource: string, message?: string, field?: string, code = "custom"): HttpError {
  return new HttpError(422, "Validation Failed", [{ resource, code, field, message }]);
}

export function found<T>(value: T | undefined | false, message = "Not Found"): T {
  if (value === undefined || value === false) throw new HttpError(404, message);
  return value;
}
