/** Patches, files and programs' output are shown in these. */
const FENCED = /^(`{3,})[^`\n]*\n[\s\S]*?^\1$/gm;

export function hasFence(body: string): boolean {
  return body.includes("```");
}

export function withoutFenced(body: string): string {
  return body.replace(FENCED, "_Left out, since it is from commits that a force-push has dropped._");
}
