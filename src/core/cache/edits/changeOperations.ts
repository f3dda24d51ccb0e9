import { accessSync, constants, existsSync, lstatSync } from 'node:fs';
import { dirname } from 'node:path';
import * as z from 'zod';
import { describeWriteFailure, errorCode, ignoreMissing, Refusal } from '../../base/errors';
import { operationsOn } from '../../base/operation';
import { abbreviate, formatBytes } from '../../base/text';
import type { Settings } from '../../settings/schema';
import { estimateTokens } from '../../usage/tokens';
import { MAX_CACHED_FILE_BYTES, readBytes } from '../../workspace/disk';
import { decode, encodeExactly } from '../../workspace/encoding';
import { assertNoKeyIn } from '../../workspace/secrets';
import type { UnsavedFiles } from '../../workspace/unsaved';
import type { CacheContext } from '../files/cacheOperations';
import type { CoverageTokens } from '../files/coverage';
import { asProof, shortHash, type Digest } from '../files/digest';
import { unifiedDiff } from '../files/unifiedDiff';
import { ChangedMeanwhile, type FileWriter } from './fileWriter';
import { endingAt, withEndingsOf } from './lineEndings';
import { applyEdits, textEdit } from './textEdits';

interface ChangeContext extends CacheContext {
  writer: FileWriter;
  unsaved: UnsavedFiles;
  coverage: CoverageTokens;
  digest: Digest;
  settings: () => Settings;
  assertOwner: () => void;
  request: string;
}

const operation = operationsOn<ChangeContext>();

/** The caller has checked that it may use this path. */
const target = { path: z.string(), name: z.string(), root: z.string(), dryRun: z.boolean() };

const changeInput = z.object({
  ...target,
  change: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('write'), content: z.string(), append: z.boolean(), createParents: z.boolean() }),
    z.object({ kind: z.literal('edits'), edits: z.array(textEdit) }),
  ]),
  knownHash: z.string().optional(),
  showDiff: z.boolean(),
  umask: z.int(),
});

type ChangeInput = z.output<typeof changeInput>;
export type Change = ChangeInput['change'];

export interface ChangeOutcome {
  existed: boolean;
  changed: boolean;
  hash: string;
  /** Whether the caller now knows all of the file. */
  earnsHash: boolean;
  /** Where each replacement begins, in the file as it was. */
  lines: number[];
  failures: { index: number; code: string; message: string; suggestion: string }[];
  diffState: 'full' | 'omitted' | 'suppressed' | 'unchanged';
  diff?: string;
}

const MAX_DIFF_TOKENS = 8000;
const ATTEMPTS = 5;

// These run to their end without yielding, which is what puts all changes in one order.
export const changeOperations = {
  changeFile: operation({
    input: changeInput,
    run: (context, input) => once(context, input, () => changeFile(context, input)),
  }),

  deleteFile: operation({
    input: z.object(target),
    run: (context, { path, name, root, dryRun }) =>
      once(context, { path, name, dryRun }, () => {
        const stats = ignoreMissing(() => lstatSync(path));
        if (stats && !stats.isFile() && !stats.isSymbolicLink()) {
          throw new Refusal(
            'not_a_file',
            `${name} is ${stats.isDirectory() ? 'a folder' : 'not a regular file'}.`,
            'Only files and links are deleted.',
          );
        }
        const result = { existed: stats !== undefined };
        if (!stats || dryRun) return result;
        context.writer.remove(context.request, result, path);
        context.caches.of(context.cacheFolder, root).remove(path);
        context.caches.changed.fire();
        return result;
      }),
  }),
};

function once<Result>(
  { writer, unsaved, request, assertOwner }: ChangeContext,
  { path, name, dryRun }: Pick<ChangeInput, 'path' | 'name' | 'dryRun'>,
  action: () => Result,
): Result {
  const earlier = writer.resultOf(request);
  if (earlier !== undefined) return earlier as Result;
  assertOwner();
  if (!dryRun) unsaved.assertSaved(path, name);
  for (let attempt = 1; ; attempt++) {
    try {
      return action();
    } catch (error) {
      if (error instanceof ChangedMeanwhile && attempt < ATTEMPTS) continue;
      const notWritten = (cause: string) => new Refusal('not_written', `${name} was not changed (${cause}).`);
      if (error instanceof ChangedMeanwhile) throw notWritten('something else keeps changing it');
      const isSystemError = !(error instanceof Refusal) && errorCode(error);
      throw isSystemError ? notWritten(describeWriteFailure(error)) : error;
    }
  }
}

function changeFile(context: ChangeContext, input: ChangeInput): ChangeOutcome {
  const { path, name, change } = input;
  const settings = context.settings();
  const earlier =
    change.kind === 'edits' || existsSync(path) ? readBytes(path, name, MAX_CACHED_FILE_BYTES) : undefined;
  if (earlier) assertNoKeyIn(earlier.bytes, name, settings);
  if (earlier) accessSync(path, constants.W_OK);
  else if (change.kind === 'write' && !change.createParents && !existsSync(dirname(path))) {
    throw new Refusal('not_found', `The folder of ${name} does not exist.`, 'Set create_parents to make it.');
  }
  const decoded = earlier
    ? decode(earlier.bytes, settings.encoding, name)
    : { text: '', encoding: settings.encoding, bom: false };
  if (!decoded) throw new Refusal('binary', `${name} is a binary file.`, 'To replace it with text, delete it first.');
  const knewAll = checkKnownHash(context, input, earlier && context.digest(earlier.bytes));

  const before = decoded.text;
  const { text, lines, failures } = applyChange(before, change);
  const bytes = encodeExactly({ ...decoded, text }, name);
  if (bytes.length > MAX_CACHED_FILE_BYTES) {
    throw new Refusal(
      'too_large',
      `${name} would be ${formatBytes(bytes.length)}, over the limit of ${formatBytes(MAX_CACHED_FILE_BYTES)}.`,
    );
  }
  const digest = context.digest(bytes);
  const changed = !earlier || text !== before;
  const outcome: ChangeOutcome = {
    existed: earlier !== undefined,
    changed,
    hash: shortHash(digest),
    earnsHash: !input.dryRun && (knewAll || !earlier || (change.kind === 'write' && !change.append)),
    lines,
    failures: failures.map(({ index, refusal: { code, message, suggestion } }) => ({
      index,
      code,
      message,
      suggestion: abbreviate(suggestion, 2000),
    })),
    ...(changed ? diffOf(before, text, input.showDiff) : { diffState: 'unchanged' }),
  };
  if (input.dryRun || !changed) return outcome;

  context.writer.replace(context.request, outcome, { path, bytes, earlier, umask: input.umask });
  context.caches.rememberSoon(context.cacheFolder, input.root, path, bytes, digest);
  return outcome;
}

function applyChange(before: string, change: Change): ReturnType<typeof applyEdits> {
  if (change.kind === 'edits') return applyEdits(before, change.edits);
  const ending = endingAt(before, before.length);
  const text = change.append
    ? before + withEndingsOf('', change.content, ending)
    : withEndingsOf(before, change.content, ending);
  return { text, lines: [], failures: [] };
}

/** Refuses a change that relies on a version that is gone. True if the caller holds all of the present one. */
function checkKnownHash(
  { coverage }: ChangeContext,
  { path, name, change, knownHash }: ChangeInput,
  digest: string | undefined,
): boolean {
  if (!knownHash) return false;
  const hash = asProof(knownHash.replace(/^partial:/, ''));
  const isCurrent =
    digest !== undefined && (hash ? digest.startsWith(hash) : coverage.covered(knownHash, path, digest).length > 0);
  const reliesOnVersion =
    change.kind === 'write' ? !change.append : change.edits.some(({ startLine }) => startLine !== undefined);
  if (!isCurrent && reliesOnVersion) {
    throw new Refusal(
      'stale_hash',
      `${name} has ${digest ? 'changed' : 'been deleted'} since known_hash, so nothing was written.`,
    );
  }
  return isCurrent && asProof(knownHash) !== undefined;
}

function diffOf(before: string, after: string, isWanted: boolean): Pick<ChangeOutcome, 'diffState' | 'diff'> {
  if (!isWanted) return { diffState: 'omitted' };
  const diff = unifiedDiff(before, after);
  return diff !== undefined && estimateTokens(diff) <= MAX_DIFF_TOKENS
    ? { diffState: 'full', diff }
    : { diffState: 'suppressed' };
}
