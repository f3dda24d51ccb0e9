// What the queue knows of a task that it has started. It is stored with the task's work, so a kill costs only the step in hand.
import * as z from 'zod';
import type { Task } from './task';

/** After this many in a row, a crash is taken for no passing one. */
export const LASTING_CRASHES = 3;

/** Why the queue cannot go on with a task by itself. */
export const needSchema = z.object({
  kind: z.enum(['question', 'permission', 'check', 'budget', 'time', 'failed', 'merge']),
  text: z.string(),
  /** What a program printed. */
  evidence: z.string().optional(),
  /** The requests that were refused. */
  requests: z.array(z.string()).optional(),
});

export const jobSchema = z.object({
  client: z.string(),
  /** The worker's conversation. */
  session: z.string().optional(),
  /** The model and effort that it last had, as they were asked for, and what it carried then. */
  model: z.string().optional(),
  cached: z
    .object({
      tokens: z.number(),
      openingTokens: z.number(),
      model: z.string(),
      at: z.number(),
      lifetimeMs: z.number(),
    })
    .optional(),
  /** What it said last, for a conversation that takes its place. */
  said: z.string().optional(),
  /** How often its checks or its review have failed. No answer resets it. */
  failures: z.int().optional(),
  /** What the worker is told next. */
  prompt: z.string().optional(),
  /** Set from the end of a turn until its work has been judged. */
  lastWords: z.string().optional(),
  need: needSchema.optional(),
  repairs: z.int().optional(),
  /** The crashes in a row, how the last one ended, and when to try again. */
  crashes: z.object({ count: z.int(), text: z.string(), retryAt: z.number() }).optional(),
  /** The person has lifted its budget, and the default one too. */
  hasNoBudget: z.boolean().optional(),
  workedMs: z.number().optional(),
  /** Requests that were refused since the last answer, and those that the person has allowed. */
  refused: z.array(z.string()).optional(),
  granted: z.array(z.string()).optional(),
  /** Checks that failed, and then passed on the same files. */
  flaky: z.array(z.string()).optional(),
  /** The tree for whose manifests the packages were last installed. */
  installed: z.string().optional(),
  /** The commit of its latest submission, on which a dependant can start. */
  tip: z.string().optional(),
});

export type Need = z.output<typeof needSchema>;
export type Job = z.output<typeof jobSchema>;

/** A field that is null is removed. */
export type JobPatch = { [Field in keyof Job]?: Job[Field] | null };

/** It goes when the task moves on, whoever moves it. */
export const needOf = ({ status, awaitsMerge }: Pick<Task, 'status' | 'awaitsMerge'>, job: Job | undefined) =>
  (job?.need?.kind === 'merge' ? awaitsMerge : status === 'blocked') ? job?.need : undefined;
