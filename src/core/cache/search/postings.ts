/** Which of some files hold each term, and how they use it. An object for each term or file would take many times the memory. */
export class Postings {
  /** Where each term's list starts in `lists`. */
  private readonly starts = new Map<string, number>();
  /** For each term, how many files hold it, and then each one's position and usage. */
  private readonly lists: Uint32Array;

  /** Each file is given as its terms with their usages. */
  constructor(files: Map<string, number>[]) {
    const byTerm = new Map<string, number[]>();
    files.forEach((terms, position) => {
      for (const [term, usage] of terms) {
        const pairs = byTerm.get(term);
        if (pairs) pairs.push(position, usage);
        else byTerm.set(term, [position, usage]);
      }
    });
    this.lists = new Uint32Array(files.reduce((sum, terms) => sum + 2 * terms.size, byTerm.size));
    let start = 0;
    for (const [term, pairs] of byTerm) {
      this.starts.set(term, start);
      this.lists[start] = pairs.length / 2;
      this.lists.set(pairs, start + 1);
      start += 1 + pairs.length;
    }
  }

  of(term: string): { position: number; usage: number }[] {
    const start = this.starts.get(term);
    if (start === undefined) return [];
    return Array.from({ length: this.lists[start] ?? 0 }, (_, index) => ({
      position: this.lists[start + 1 + 2 * index] ?? 0,
      usage: this.lists[start + 2 + 2 * index] ?? 0,
    }));
  }
}
