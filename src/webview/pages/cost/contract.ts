import type { Advice, PlanBar } from '../../contract';

/** A part of the bill that has been opened. It is shown whole, whatever the period. */
export interface Part {
  by: 'day' | 'task' | 'session';
  key: string;
  title: string;
}

export interface CostScope {
  /** How many local days, up to and with today. With none, all time. */
  days?: number;
  isWorkspaceOnly?: boolean;
  part?: Part;
}

export interface Split {
  title: string;
  note?: string;
  /** The dearest first. */
  rows: { label: string; usd: number; opens?: Part }[];
}

export interface Figures {
  usd: number;
  /** How many requests, in which period and projects. */
  covers: string;
  /** Each day of the period, in order. None if nothing was spent. */
  days: { day: string; usd: number; byModel: number[] }[];
  /** What each day is split among. */
  models: string[];
  /** With the period before, and the price of a merged task. */
  findings: string[];
  why: Split[];
  where: Split[];
  netSaving?: string;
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
  /** `lacks` is what keeps one from having any effect. */
  applied: { id: string; title: string; lacks?: Advice; saved?: string; observation: string; edit: string }[];
  /** What is not advised, and why. */
  notes: string[];
  warnings: Advice[];
}

export interface CostPage {
  address: CostScope;
  /** The figures come first, and the advice when it has been priced. */
  model: { scope: CostScope; hasWorkspace: boolean; plans?: PlanBar[]; figures?: Figures; tuning?: Tuning };
  draft: never;
  actions: {
    apply: (input: { scope: CostScope; id: string }) => void;
    /** Gives words for what it did. */
    undo: (id: string) => string;
    refresh: () => void;
  };
}
