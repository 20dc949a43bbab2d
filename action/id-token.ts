// Built as a file of its own, because this one function brings along an HTTP client that only the App's jobs need.
export { getIDToken } from "@actions/core";
