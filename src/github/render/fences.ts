/** Patches, files and programs' output are shown in these. */
const FENCED = /^(`{3,})[^`\n]*\n[\s\S]*?^\1$/gm;

export function hasFence(body: string): boolean {
  return body.includes("```");
}

export function withoutFenced(
  body: string,
  reason = "Left out, since it is from commits that a force-push has dropped.",
): string {
  return body.replace(FENCED, `_${reason}_`);
}
