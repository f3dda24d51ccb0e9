// No hook tells that a permission prompt was answered, or that the person pressed Esc. Claude Code's own files do.

import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { listFolder } from '../../core/base/paths';
import { readLines } from '../../core/base/readLines';
import { parseJsonText, readJsonFile } from '../../core/settings/jsonFile';
import type { AgentClient } from '../client';
import { claudeConfigFolder } from './settings';

const TAIL_BYTES = 2 ** 17;
const STATUSES = { busy: 'working', idle: 'idle', waiting: 'waiting' } as const;

const sessionSchema = z.object({
  sessionId: z.string(),
  status: z.enum(['busy', 'idle', 'waiting']),
  statusUpdatedAt: z.number(),
});
const rowSchema = z.object({
  type: z.string(),
  timestamp: z.iso.datetime(),
  message: z.object({ content: z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]) }).optional(),
});

/** The terminal UI keeps its state in a file named for its process. Where there is none, the transcript shows most of it. */
export const observeActivity: NonNullable<AgentClient['observeActivity']> = (env, session, transcript) => {
  const folder = join(claudeConfigFolder(env), 'sessions');
  const stateIn = (name: string) => {
    const state = sessionSchema.safeParse(readJsonFile(join(folder, name)).value).data;
    return state?.sessionId === session ? [{ activity: STATUSES[state.status], at: state.statusUpdatedAt }] : [];
  };
  // Where a shell stands between the client and our server, the client is not our parent.
  const others = () =>
    listFolder(folder)
      .filter((name) => name.endsWith('.json'))
      .flatMap(stateIn)
      .sort((a, b) => b.at - a.at);
  return stateIn(`${process.ppid}.json`)[0] ?? others()[0] ?? (transcript ? lastSignIn(transcript) : undefined);
};

function lastSignIn(path: string) {
  const size = statSync(path, { throwIfNoEntry: false })?.size;
  let sign: { activity: 'idle' | 'working'; at: number } | undefined;
  for (const { bytes } of size ? readLines(path, Math.max(0, size - TAIL_BYTES), TAIL_BYTES) : []) {
    if (!bytes.includes('[Request interrupted by user') && !bytes.includes('"call-started"')) continue;
    const { type, timestamp = '', message } = rowSchema.safeParse(parseJsonText(bytes.toString()).value).data ?? {};
    const texts = [message?.content ?? []].flat().map((part) => (typeof part === 'string' ? part : part.text));
    const isInterrupt = type === 'user' && texts.some((text) => text?.startsWith('[Request interrupted by user'));
    if (isInterrupt || type === 'call-started')
      sign = { activity: isInterrupt ? 'idle' : 'working', at: Date.parse(timestamp) };
  }
  return sign;
}
