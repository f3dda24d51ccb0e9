import type { Advice } from '../../contract';

export interface Hit {
  id: string;
  ts: string;
  route: string;
  subject?: string;
  /** The part of the body around the first word. */
  excerpt: string;
}

export interface SearchPage {
  address: { query: string; pages: number };
  model: { words: string[]; hits: Hit[]; hasMore: boolean; warning?: Advice };
  draft: never;
  actions: { open: (hit: { id: string; words: string[] }) => void };
}
