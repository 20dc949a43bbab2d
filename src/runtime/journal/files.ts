/** Where a journal's files live: a folder, or a tree of the hidden branch. Names use `/`. */
export interface Files {
  read(name: string): string | undefined;
  write(name: string, text: string): void;
  append(name: string, text: string): void;
}
