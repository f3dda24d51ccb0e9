import type { Advice } from '../../contract';

export interface Check {
  check: string;
  status: 'ok' | 'warn' | 'fail';
  detail: string;
  cure: Advice;
}

export interface DoctorPage {
  address: Record<string, never>;
  /** What is wrong comes first. There are none while they are being run. */
  model: { checks?: Check[] };
  draft: never;
  actions: { checkAgain: () => void };
}
