export const SIGNING_KEY_SECRET = "TOWPATH_SIGNING_KEY";
export const COMMITTER_VARIABLE = "TOWPATH_COMMITTER";

/** `Name <email>`. No braces, since the text goes into a workflow file, where `${{` is code. */
export const COMMITTER = /^\s*([^<>{}\n]*[^<>{}\s])\s*<([^<>{}\s@]+@[^<>{}\s@]+)>\s*$/;
