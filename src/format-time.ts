/** An ISO time in UTC, to the minute, for people to read. */
export function formatUtc(time: string): string {
  return `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`;
}
