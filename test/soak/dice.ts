import { createHash } from 'node:crypto';

/** The same seed gives the same throws. What they meet still depends on timing. */
export class Dice {
  #throws = 0;

  constructor(private readonly seed: string) {}

  /** From 0 to below `bound`. */
  below(bound: number): number {
    return createHash('sha256').update(`${this.seed}/${this.#throws++}`).digest().readUInt32BE() % bound;
  }

  pick<T>(items: readonly T[]): T | undefined {
    return items[this.below(Math.max(items.length, 1))];
  }

  /** Every item once, in some order, again and again. */
  *deal<T>(items: readonly T[]): Generator<T, never> {
    for (;;) {
      const deck = [...items];
      while (deck.length > 0) yield* deck.splice(this.below(deck.length), 1);
    }
  }
}
