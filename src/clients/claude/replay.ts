import { readLines } from '../../core/base/readLines';
import { Conversation } from '../../core/cache/heldLines/conversation';
import { DeliveryTracker, tallyClientRead, type DeliveredCall } from '../../core/cache/heldLines/deliveryTracker';
import { isMarker } from '../../core/cache/heldLines/markers';
import { numbered } from '../../core/cache/heldLines/shorten';
import { groupByFile } from '../../core/cache/search/grouping';
import { MAX_TRANSCRIPT_LINE_BYTES } from '../../core/usage/historyStore';
import type { Prices } from '../../core/usage/prices';
import { contextOf, raiseUsage, type ApiRequest } from '../../core/usage/requests';
import { tallyGrouping } from '../../core/usage/savings';
import { addTally, netTokens, type Tally } from '../../core/usage/tally';
import { estimateTokens } from '../../core/usage/tokens';
import { responseOf } from './loggedResults';
import { parseSearchResult } from './searchResults';
import { parseFileCall, parseFileEvent } from './toolResults';
import { objectsOf, parseRow, requestOf, textOf, type TranscriptRow } from './transcriptRows';

interface SessionFigures {
  tally: Tally;
  readTokens: number;
  readChars: number;
  savedChars: number;
  savedUsd: number;
}

interface ReplayedConversation {
  tracker: DeliveryTracker;
  figures: SessionFigures;
  calls: Map<string, { tool: string; input: unknown }>;
  batch: DeliveredCall[];
  /** The ids of the rows, replies and calls so far, since a transcript may repeat any of them. */
  seen: Set<string>;
  /** The tokens that we would have kept out of its context: those of earlier requests, and those since the last. */
  saved: { carried: number; fresh: number };
}

/** Runs past transcripts through the code that the hooks run. It assumes that the agent would have acted the same. */
export class Replay {
  private skippedLines = 0;
  private now = 0;
  private readonly sessions = new Map<string, SessionFigures>();
  /** A forked session's transcript repeats its parent's calls. */
  private readonly counted = new Set<string>();

  private readonly requests = new Map<string, ApiRequest>();

  constructor(private readonly options: { holdMs: number; overheadTokens: number; prices: Prices }) {}

  addTranscript(path: string, onProgress: (offset: number) => void): void {
    const conversations = new Map<string, ReplayedConversation>();
    for (const { bytes, end } of readLines(path, 0, MAX_TRANSCRIPT_LINE_BYTES, () => this.skippedLines++)) {
      if (end) onProgress(end);
      const row = parseRow(bytes);
      if (row === undefined) this.skippedLines++;
      const isOfUse =
        row?.type === 'assistant' || row?.isCompaction || row?.blocks.some(({ type }) => type === 'tool_result');
      if (!row || !isOfUse) continue;
      if (!Number.isNaN(row.at)) this.now = row.at;
      const key = `${row.session || path}/${row.agent}`;
      const replayed = conversations.get(key) ?? this.startConversation(row.session || path, key);
      conversations.set(key, replayed);
      if (isNew(replayed.seen, textOf(row.raw.uuid))) this.play(replayed, row);
    }
  }

  report() {
    const sessions = [...this.sessions.values()];
    const sum = (measure: (session: SessionFigures) => number) =>
      sessions.reduce((total, session) => total + measure(session), 0);
    const median = (measure: (session: SessionFigures) => number) => {
      const values = sessions.map(measure).sort((a, b) => a - b);
      return ((values[(values.length - 1) >> 1] ?? 0) + (values[values.length >> 1] ?? 0)) / 2;
    };
    const figures = (over: typeof sum) => ({
      reads: over(({ tally }) => tally['files.read'] ?? 0),
      shortened: over(({ tally }) => tally.hits ?? 0),
      searchesGrouped: over(({ tally }) => tally.grouped ?? 0),
      readChars: over(({ readChars }) => readChars),
      savedChars: over(({ savedChars }) => savedChars),
      readTokens: over(({ readTokens }) => readTokens),
      savedTokens: over(({ tally }) => netTokens({ ...tally, 'tokens.overhead': 0 })),
      overheadTokens: over(({ tally }) => -(tally['tokens.overhead'] ?? 0)),
      netTokens: over(({ tally }) => netTokens(tally)),
      savedUsd: over(({ savedUsd }) => savedUsd),
    });
    const sessionsAhead = sessions.filter(({ tally }) => netTokens(tally) > 0).length;
    const billUsd = [...this.requests.values()].reduce((usd, request) => usd + this.options.prices.usdOf(request), 0);
    return {
      sessions: sessions.length,
      sessionsAhead,
      skippedLines: this.skippedLines,
      total: figures(sum),
      median: figures(median),
      billUsd,
      shareOfBill: billUsd ? sum(({ savedUsd }) => savedUsd) / billUsd : undefined,
    };
  }

  private startConversation(session: string, key: string): ReplayedConversation {
    const figures = this.sessions.get(session) ?? {
      tally: {},
      readTokens: 0,
      readChars: 0,
      savedChars: 0,
      savedUsd: 0,
    };
    this.sessions.set(session, figures);
    if (isNew(this.counted, key)) addTally(figures.tally, { 'tokens.overhead': -this.options.overheadTokens });
    const tracker = new DeliveryTracker(
      new Conversation(
        () => this.now,
        () => this.options.holdMs,
      ),
    );
    return {
      tracker,
      figures,
      calls: new Map(),
      batch: [],
      seen: new Set(),
      saved: { carried: 0, fresh: -this.options.overheadTokens },
    };
  }

  private play(replayed: ReplayedConversation, row: TranscriptRow): void {
    const { tracker, calls, batch, seen } = replayed;
    if (row.isCompaction) {
      replayed.saved = { carried: 0, fresh: -this.options.overheadTokens };
      return tracker.forgetAll();
    }
    if (row.type === 'assistant') {
      const turn = textOf(row.message.id);
      if (isNew(seen, turn)) tracker.batchDelivered(batch.splice(0));
      this.price(replayed, row);
    }
    for (const block of row.blocks) {
      if (block.type === 'tool_result') this.playResult(replayed, block, row);
      else if (block.type === 'tool_use' && isNew(seen, textOf(block.id)))
        calls.set(textOf(block.id), { tool: textOf(block.name), input: block.input });
    }
  }

  /** A token that is left out is not written to the cache, and not carried by any later request. */
  private price({ saved, figures }: ReplayedConversation, row: TranscriptRow): void {
    const request = requestOf({ ...row, at: this.now });
    if (!request) return;
    const earlier = this.requests.get(request.id);
    if (earlier) raiseUsage(earlier, request);
    else {
      this.requests.set(request.id || `${this.requests.size}`, request);
      const rates = this.options.prices.ratesFor(request.model, request.at, contextOf(request));
      const freshRate = request.cacheWrite1h
        ? rates.cacheWrite1h
        : request.cacheWrite5m
          ? rates.cacheWrite5m
          : rates.input;
      const wasCached = request.cacheRead > contextOf(request) / 2;
      figures.savedUsd += saved.fresh * freshRate + saved.carried * (wasCached ? rates.cacheRead : freshRate);
    }
    saved.carried += saved.fresh;
    saved.fresh = 0;
  }

  private playResult(replayed: ReplayedConversation, block: Record<string, unknown>, row: TranscriptRow): void {
    const { tracker, calls, batch, figures, saved } = replayed;
    const id = textOf(block.tool_use_id);
    const cwd = row.folder || '/';
    const isError = block.is_error === true;
    const call = calls.get(id);
    if (!call) return;
    calls.delete(id);
    const path = parseFileCall(call.tool, call.input, cwd)?.path;
    const parts = objectsOf(block.content).map((part) => textOf(part.text));
    const shown = textOf(block.content) || parts.join('\n');
    const held = path ? tracker.conversation.linesOf(path) : [];
    const response = responseOf(call.tool, call.input, row.raw.toolUseResult, shown, held);
    const count = (tally: Tally) => {
      saved.fresh += netTokens(tally);
      const isFirst = isNew(this.counted, id);
      if (isFirst) addTally(figures.tally, tally);
      return isFirst;
    };
    const search = isError ? undefined : parseSearchResult(call.tool, call.input, response);
    const grouped = search && groupByFile(search.output);
    if (grouped) count({ ...tallyGrouping(search.output, grouped), grouped: 1 });
    const found = isError ? undefined : parseFileEvent(call.tool, call.input, response, cwd);
    // A transcript made while we were connected holds our result, not the original.
    const fileEvent = found?.kind === 'read' && found.read.excerpt.lines.some(isMarker) ? undefined : found;
    const plan = fileEvent && tracker.toolFinished(id, fileEvent, 'shorten');
    if (!plan || fileEvent.kind !== 'read') return void batch.push({ id, path, text: '' });

    const full = numbered(fileEvent.read.excerpt);
    const text = plan.kind === 'shortened' ? numbered(plan.excerpt) : full;
    batch.push({ id, path: fileEvent.path, text });
    // These reads were made with nothing left out, so none of them is a repeat that we caused.
    if (!count(tallyClientRead({ event: fileEvent, plan: plan.kind === 'full' ? { ...plan, wentBack: false } : plan })))
      return;
    figures.readTokens += estimateTokens(full);
    figures.readChars += full.length;
    figures.savedChars += full.length - text.length;
  }
}

/** Notes an id. What has none is always new. */
function isNew(seen: Set<string>, id: string): boolean {
  if (!id) return true;
  const wasSeen = seen.has(id);
  seen.add(id);
  return !wasSeen;
}
