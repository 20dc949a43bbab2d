export function ledgerPath(folder: string): string {
  return `${folder}/evidence.json`;
}
