// What a conversation's tool calls tell of its work: when all of it was committed, and what a compaction made it read again.
import { crc32 } from 'node:zlib';
import { isCommit } from '../../core/usage/commits';
import type { ApiRequest } from '../../core/usage/requests';
import { TOOL_PREFIX } from './settings';
import { textOf } from './transcriptRows';

/** It is stored with the reader's state, so a file is known only by a checksum of its path. */
export interface WorkMarks {
  isCommitted?: boolean;
  /** The files that have been read since the last compaction, and those that were read only before it. */
  held?: number[];
  forgotten?: number[];
  readAgain?: ApiRequest['readAgain'];
}

export type CallKind = 'commit' | 'readAgain';

const SHELLS = ['Bash', 'PowerShell'];
const READS = ['Read', `${TOOL_PREFIX}read`];
const EDITS = ['Edit', 'MultiEdit', 'Write', 'NotebookEdit'];

/** Gives what to tell `markResult` of it. */
export function markCall(marks: WorkMarks, tool: string, input: Record<string, unknown>): CallKind | undefined {
  if (SHELLS.includes(tool)) return isCommit(textOf(input.command)) ? 'commit' : undefined;
  if (EDITS.includes(tool)) marks.isCommitted = undefined;
  const path = READS.includes(tool) && textOf(input.file_path ?? input.path);
  if (!path) return undefined;
  const file = crc32(path);
  if (marks.held?.includes(file)) return undefined;
  (marks.held ??= []).push(file);
  return marks.forgotten?.includes(file) ? 'readAgain' : undefined;
}

/** For a call that succeeded. */
export function markResult(marks: WorkMarks, kind: CallKind, chars: number): void {
  if (kind === 'commit') marks.isCommitted = true;
  else marks.readAgain = { files: (marks.readAgain?.files ?? 0) + 1, chars: (marks.readAgain?.chars ?? 0) + chars };
}

export function markCompaction(marks: WorkMarks): void {
  marks.forgotten = [...new Set([...(marks.forgotten ?? []), ...(marks.held ?? [])])];
  marks.held = undefined;
}

export function markRequest(marks: WorkMarks, request: ApiRequest): void {
  if (marks.isCommitted) request.isCommitted = true;
  if (marks.readAgain) request.readAgain = marks.readAgain;
  marks.readAgain = undefined;
  if (request.after) marks.isCommitted = undefined;
}
