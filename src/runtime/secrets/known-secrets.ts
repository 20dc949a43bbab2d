import { listSecretForms } from "./secret-forms.js";

/** Adds the project's secrets, in all their forms, to the list from which Towpath masks its own. */
export class KnownSecrets {
  private readonly added = new Set<string>();
  private readonly common = new Set<string>();

  /** `all` is changed in place, and its owner may add to it too. */
  constructor(private readonly all: string[] = []) {}

  /** Returns the forms that no file may keep. What `publicText` shows is no secret, and must stay whole there. */
  add(secret: string, publicText: string): string[] {
    const forms = listSecretForms(secret);
    const isPrivate = (form: string): boolean => !publicText.includes(form);
    const revealing = publicText.includes(secret.trim()) ? [] : forms.revealing.filter(isPrivate);
    const isNew = (form: string): boolean => !this.all.includes(form);
    const common = forms.common.filter(isPrivate).filter(isNew);
    for (const form of [...revealing.filter(isNew), ...common]) {
      this.added.add(form);
      this.all.push(form);
    }
    for (const form of common) this.common.add(form);
    for (const form of revealing) this.common.delete(form);
    // Masking a part of a secret first would leave the rest of it showing.
    this.all.sort((one, other) => other.length - one.length);
    return revealing;
  }

  mask(text: string): string {
    return this.all.reduce((masked, form) => (this.added.has(form) ? masked.replaceAll(form, "***") : masked), text);
  }

  /** Towpath's tokens and the model keys. */
  listOwn(): string[] {
    return this.all.filter((form) => !this.added.has(form));
  }

  /** The texts that no commit may hold. Git searches line by line. */
  listUncommittable(): string[] {
    return this.all.filter((form) => !this.common.has(form) && !(this.added.has(form) && /[\r\n]/.test(form)));
  }
}
