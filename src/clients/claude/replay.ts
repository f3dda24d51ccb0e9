import { Conversation } from '../../core/cache/heldLines/conversation';
import { DeliveryTracker, tallyClientRead, type DeliveredCall } from '../../core/cache/heldLines/deliveryTracker';
import { isMarker } from '../../core/cache/heldLines/markers';
import { numbered } from '../../core/cache/heldLines/shorten';
import { groupByFile } from '../../core/cache/search/grouping';
import { tallyGrouping } from '../../core/usage/savings';
import { addTally, netTokens, type Tally } from '../../core/usage/tally';
import { estimateTokens } from '../../core/usage/tokens';
import { parseSearchResult } from './searchResults';
import { parseFileCall, parseFileEvent } from './toolResults';
import { parseTranscriptLine, type TranscriptEvent } from './transcript';

interface SessionFigures {
  tally: Tally;
  readTokens: number;
  readChars: number;
  savedChars: number;
}

interface ReplayedConversation {
  tracker: DeliveryTracker;
  figures: SessionFigures;
  turn?: string;
  calls: Map<string, { tool: string; input: unknown }>;
  batch: DeliveredCall[];
}

/** Runs past transcripts through the code that the hooks run. It assumes that the agent would have acted the same. */
export class Replay {
  private skippedLines = 0;
  private now = 0;
  private readonly sessions = new Map<string, SessionFigures>();
  /** A forked session's transcript repeats its parent's calls. */
  private readonly counted = new Set<string>();

  constructor(private readonly options: { holdMs: number; overheadTokens: number }) {}

  async addTranscript(name: string, lines: AsyncIterable<string>): Promise<void> {
    const conversations = new Map<string, ReplayedConversation>();
    for await (const line of lines) {
      const row = parseTranscriptLine(line);
      if (!row && line.trim()) this.skippedLines++;
      if (!row?.event) continue;
      if (!Number.isNaN(row.at)) this.now = row.at;
      const session = row.session ?? name;
      const replayed = conversations.get(`${session}/${row.agent}`) ?? this.startConversation(session);
      conversations.set(`${session}/${row.agent}`, replayed);
      this.play(replayed, row.event, row.cwd);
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
    });
    const sessionsAhead = sessions.filter(({ tally }) => netTokens(tally) > 0).length;
    return {
      sessions: sessions.length,
      sessionsAhead,
      skippedLines: this.skippedLines,
      total: figures(sum),
      median: figures(median),
    };
  }

  private startConversation(session: string): ReplayedConversation {
    const figures = this.sessions.get(session) ?? { tally: {}, readTokens: 0, readChars: 0, savedChars: 0 };
    this.sessions.set(session, figures);
    addTally(figures.tally, { 'tokens.overhead': -this.options.overheadTokens });
    const tracker = new DeliveryTracker(
      new Conversation(
        () => this.now,
        () => this.options.holdMs,
      ),
    );
    return { tracker, figures, calls: new Map(), batch: [] };
  }

  private play(replayed: ReplayedConversation, event: TranscriptEvent, cwd: string): void {
    const { tracker, calls, batch, figures } = replayed;
    if (event.kind === 'compaction') return tracker.forgetAll();
    if (event.kind === 'turn') {
      if (event.turn === undefined || event.turn !== replayed.turn) tracker.batchDelivered(batch.splice(0));
      replayed.turn = event.turn;
      for (const { id, ...call } of event.calls) calls.set(id, call);
      return;
    }

    const { id, response, isError } = event;
    const call = calls.get(id);
    if (!call) return;
    calls.delete(id);
    const search = isError ? undefined : parseSearchResult(call.tool, call.input, response);
    const grouped = search && !this.counted.has(id) && groupByFile(search.output);
    if (grouped) {
      this.counted.add(id);
      addTally(figures.tally, { ...tallyGrouping(search.output, grouped), grouped: 1 });
    }
    const found = isError ? undefined : parseFileEvent(call.tool, call.input, response, cwd);
    // A transcript made while we were connected holds our result, not the original.
    const fileEvent = found?.kind === 'read' && found.read.excerpt.lines.some(isMarker) ? undefined : found;
    const plan = fileEvent && tracker.toolFinished(id, fileEvent, 'shorten');
    if (!plan || fileEvent.kind !== 'read')
      return void batch.push({ id, path: parseFileCall(call.tool, call.input, cwd)?.path, text: '' });

    const full = numbered(fileEvent.read.excerpt);
    const text = plan.kind === 'shortened' ? numbered(plan.excerpt) : full;
    batch.push({ id, path: fileEvent.path, text });
    if (this.counted.has(id)) return;
    this.counted.add(id);
    // These reads were made with nothing left out, so none of them is a repeat that we caused.
    addTally(
      figures.tally,
      tallyClientRead({ event: fileEvent, plan: plan.kind === 'full' ? { ...plan, wentBack: false } : plan }),
    );
    figures.readTokens += estimateTokens(full);
    figures.readChars += full.length;
    figures.savedChars += full.length - text.length;
  }
}
