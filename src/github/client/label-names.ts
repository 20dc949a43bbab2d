/** GitHub takes 50 characters. */
export function startLabel(workflow: string): string {
  return `towpath:${workflow}`.slice(0, 50);
}

export function labelNames({ labels }: { labels: (string | { name?: string })[] }): string[] {
  return labels.map((label) => (typeof label === "string" ? label : (label.name ?? "")));
}
