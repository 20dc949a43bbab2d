/**
 * Patches, files and programs' output are shown in a fence, or as a quote whose lines are each inline code. An agent's
 * own fences are inside a quote.
 */
const FENCED = /^((?:> )?`{3,})[^`\n]*\n[\s\S]*?^\1$|^> `+ [^\n]*(?:\n>(?: `+ [^\n]*)?(?![^\n]))*/gm;

export function hasFence(body: string): boolean {
  return body.includes("```") || /^> `+ /m.test(body);
}

export function withoutFenced(
  body: string,
  reason = "Left out, since it is from commits that a force-push has dropped.",
): string {
  return body.replace(FENCED, `_${reason}_`);
}
