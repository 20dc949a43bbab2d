/** Seeded chance (mulberry32). One seed is one schedule. */
export class Dice {
  constructor(private state: number) {}

  next() {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let t = Math.imul(this.state ^ (this.state >>> 15), 1 | this.state);
    t = (t + Math.imul(t ^ (t >>> 7), 61 | t)) ^ t;
    return ((t ^ (t >>> 14)) >>> 0) / 2 ** 32;
  }

  chance(probability: number) {
    return this.next() < probability;
  }

  between(low: number, high: number) {
    return low + Math.floor(this.next() * (high - low + 1));
  }

  pick<T>(items: readonly T[]) {
    return items[this.between(0, items.length - 1)] as T;
  }

  weighted<Key extends string>(weights: Record<Key, number>) {
    return this.pick(Object.entries<number>(weights).flatMap(([key, weight]) => Array<Key>(weight).fill(key as Key)));
  }
}
