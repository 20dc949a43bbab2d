export function evidencePath(folder: string): string {
  return `${folder}/evidence.json`;
}
