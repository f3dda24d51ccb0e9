import type { ConversationId } from '../core/cache/heldLines/conversations';
import type { FileEvent } from '../core/cache/heldLines/deliveryTracker';
import type { StepParser } from '../core/usage/contextGauge';
import type { TranscriptReader } from '../core/usage/historyStore';
import type { ApiRequest } from '../core/usage/requests';
import type { AccessKind } from '../core/workspace/permissions';

/** One call of a tool, the client's or ours. */
export interface ToolUse {
  id: string;
  /** The client's name for the tool. */
  tool: string;
  input: unknown;
  /** For one of our tools, its name among them. */
  ourName?: string;
  /** For one of the client's file tools: the absolute path, and what is done to it. */
  file?: { path: string; kind: AccessKind };
  /** For one of the client's tools that we have an equal of. */
  job?: 'read' | 'grep' | 'run';
}

/** What we understand of the result of one of the client's own tools. */
export interface ToolOutcome {
  file?: FileEvent;
  /** The rows of a search, and how to make a result of other rows. */
  search?: { output: string; respond: (output: string) => unknown };
  /** There is no `exitCode` for a command that was interrupted or goes on in the background. */
  shell?: { command: string; exitCode?: number; durationMs: number };
}

/** Where a client logs one conversation, and how to read that. */
export interface Transcript {
  path: string;
  reader: TranscriptReader;
  /** Only where its requests tell how long the prompt cache lasts. */
  parse?: StepParser;
  /** Whether the requests that compact it are left out of it. */
  omitsCompactions?: boolean;
  /** The transcripts of its subagents so far, of which no hook may tell. */
  subagents?: () => { agent: string; path: string }[];
}

/** What each event tells, besides where it happened. */
export interface EventDetails {
  /** There is no `typedText` for a prompt that the client made itself, such as a wake-up. */
  promptSubmitted: { typedText?: string };
  /** A request is about to go to the model. Nothing can be added to it. */
  requestStarting: object;
  /** For a client that keeps no transcript that we could follow. */
  requestFinished: { request: ApiRequest };
  subagentStarted: object;
  subagentStopped: object;
  toolStarting: { call: ToolUse; inPlanMode: boolean };
  /** `request` is one short line for the person, to follow "asks". */
  permissionRequested: { request?: string };
  toolFinished: { call: ToolUse } & ToolOutcome;
  toolFailed: { call: ToolUse } & Pick<ToolOutcome, 'shell'>;
  /** The results of a batch of calls, as the model gets them. With `mayDropContext`, what we add may not reach it. */
  resultsDelivered: { calls: (ToolUse & { text: string })[]; mayDropContext?: boolean };
  /** Context that is added here continues the turn. With `mayGoOn`, the client cannot tell yet whether it ends. */
  turnEnding: { mayGoOn?: boolean };
  idle: object;
  /** The conversation is about to lose its history, or has just lost it. */
  compacting: object;
  /** It goes on from a summary or, if cleared, from nothing. */
  restarted: { isCleared: boolean };
}

export type EventType = keyof EventDetails;

/** Where a hook ran. */
export interface EventSource extends ConversationId {
  /** Its working folder, if told. */
  folder?: string;
  transcript?: Transcript;
}

/** What happened, without where. */
export type Happening<Type extends EventType = EventType> = {
  [Each in Type]: { type: Each } & EventDetails[Each];
}[Type];

/** Something that happened in a conversation, whichever client carries it. */
export type HookEvent<Type extends EventType = EventType> = {
  [Each in Type]: EventSource & { type: Each } & EventDetails[Each];
}[Type];

export const eventsAt = (source: EventSource, happenings: Happening[]): HookEvent[] =>
  happenings.map((happening) => ({ ...happening, ...source }));

/** What we say to an event. There is no way to approve a call, since we never do. */
export interface HookAnswer {
  /** Added to the conversation, for the model. */
  context?: string;
  /** Shown to the person, and not to the model. */
  notice?: string;
  /** Stops the prompt or the call, for this reason. */
  block?: string;
  /** Has the person asked before the call, for this reason. */
  ask?: string;
  /** Takes the place of the tool's result. It comes from the event's own `respond`. */
  replacement?: unknown;
}

export function mergeAnswers(answers: HookAnswer[]): HookAnswer {
  const joined = (key: Exclude<keyof HookAnswer, 'replacement'>) =>
    answers.flatMap((answer) => answer[key] || []).join('\n') || undefined;
  return {
    context: joined('context'),
    notice: joined('notice'),
    block: joined('block'),
    ask: joined('ask'),
    replacement: answers.find(({ replacement }) => replacement)?.replacement,
  };
}
