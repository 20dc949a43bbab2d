/** What mail programs put above a signature or the quoted message. */
const DIVIDER =
  /^(?:-- ?|_{20,}|-{3,} ?(?:original message|ursprüngliche nachricht|message d'origine|mensaje original|原始邮件) ?-{3,})$/iu;
const DEVICE =
  /^(?:sent from|get outlook for|von meinem|gesendet von|envoyé (?:de|depuis)|enviado (?:de|do|desde)|inviato da|verzonden vanaf|verstuurd vanaf|发自我的|iPhoneから|отправлено с) ?.{0,20}(?:iphone|ipad|android|ios|galaxy|mail|outlook|送信).{0,40}$/iu;
/** GitHub's own addresses, and the form in which it hides all others. */
const ADDRESS = /(?:notifications|noreply)@github\.com|@(?:no)?reply\.github\.com|\*\*\*@\*\*\*/;
const MAX_LINE = 300;

/**
 * Drops the signature and the quoted thread of a reply by mail. It goes by their shape, so the language hardly matters,
 * and a typed quote, rule or "Thanks" stays. The libraries for this take cubic time on text that anyone can post.
 */
export function withoutEmailTail(text: string): string {
  const lines = text.split("\n");
  let fenced = false;
  for (const [index, line] of lines.entries()) {
    if (/^ {0,3}(```|~~~)/.test(line)) fenced = !fenced;
    if (fenced || line.length > MAX_LINE) continue;
    if (DIVIDER.test(line) || DEVICE.test(line) || introducesQuote(lines.slice(index, index + 4)))
      return lines.slice(0, index).join("\n");
  }
  return text;
}

/** For an ordinary comment, where a rule or a line like "Sent from" may be typed: drops only a tail that quotes a mail. */
export function withoutMailThread(text: string): string {
  const own = withoutEmailTail(text);
  const tail = text.slice(own.length);
  return ADDRESS.test(tail) || /^>/m.test(tail) ? own : text;
}

/** "On <date>, <sender> wrote:", which may be wrapped onto a second line, or a "From: <sender>" header. */
function introducesQuote([first = "", second = "", ...rest]: string[]): boolean {
  if (/^(?:> ?)?\p{L}{2,10} ?[:：]/u.test(first) && ADDRESS.test(first)) return true;
  const wrapped = !/[:：]$/.test(first.trimEnd());
  const whole = (wrapped ? `${first} ${second}` : first).trimEnd();
  if (!/[:：]$/.test(whole) || !/(?<!\d)20\d\d(?!\d)/.test(first)) return false;
  const below = (wrapped ? rest : [second, ...rest]).find((line) => line.trim() !== "");
  return ADDRESS.test(whole) || (/\d[:.]\d\d/.test(first) && below?.startsWith(">") === true);
}
