import type { Advice } from '../../contract';

export interface CostScope {
  /** How many local days, up to and with today. With none, all time. */
  days?: number;
  isWorkspaceOnly?: boolean;
}

export interface Split {
  title: string;
  note?: string;
  /** The dearest first. */
  rows: { label: string; usd: number }[];
}

export interface Figures {
  usd: number;
  /** How many requests, in which period and projects. */
  covers: string;
  /** Each day of the period, in order. None if nothing was spent. */
  days: { day: string; usd: number }[];
  splits: Split[];
  netSaving: string;
  notes: string[];
  warnings: string[];
}

export interface Suggestion {
  id: string;
  title: string;
  saves: string;
  givesUp: Advice;
  /** Each file, and under it what changes there. */
  edit: string;
}

export interface Tuning {
  verdict: string;
  suggestions: Suggestion[];
  together?: string;
  applied: { id: string; title: string; observation: string; edit: string }[];
  /** What is not advised, and why. */
  notes: string[];
  warnings: Advice[];
}

export interface CostPage {
  address: CostScope;
  /** The figures come first, and the advice when it has been priced. */
  model: { hasWorkspace: boolean; figures?: Figures; tuning?: Tuning };
  draft: never;
  actions: {
    apply: (input: { scope: CostScope; id: string }) => void;
    undo: (id: string) => void;
    refresh: () => void;
  };
}
