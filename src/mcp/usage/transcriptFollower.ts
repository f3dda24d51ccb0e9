import { statSync } from 'node:fs';
import type { Transcript } from '../../clients/events';
import { throttled } from '../../core/base/emitter';
import { describeError, ignoreFailure } from '../../core/base/errors';
import { readLines } from '../../core/base/readLines';
import { timeSlicer } from '../../core/base/timeSlicer';
import type { ConversationId } from '../../core/cache/heldLines/conversations';
import { ContextGauge } from '../../core/usage/contextGauge';
import { noUsageYet } from '../../core/usage/history';
import { MAX_TRANSCRIPT_LINE_BYTES } from '../../core/usage/historyStore';
import { liveRequests } from '../../core/usage/liveRequests';
import { tokensOf, type ApiRequest } from '../../core/usage/requests';
import type { HubClient } from '../../hub/client';
import type { Identity } from '../bus/identity';
import { log } from '../log';

/** A client writes its transcript a moment after the hook that a row belongs to. */
const READ_DELAY_MS = 400;
const REQUESTS_PER_REPORT = 500;
const MAX_FOLLOWED = 200;

function fromTheStart({ path, reader }: Transcript) {
  const usage = noUsageYet(Date.now());
  return { offset: 0, gauge: new ContextGauge(), usage, add: reader(path, usage, undefined).add };
}

interface Followed extends ConversationId, Transcript, ReturnType<typeof fromTheStart> {
  /** By id, the tokens of each request that the hub has stored. */
  told: Map<string, number>;
  /** Whether the hub has yet to acknowledge some of what was read. */
  isUntold: boolean;
  /** Its subagents that no hook has told of, by path. */
  below: Map<string, Followed>;
}

const startFollowing = (source: ConversationId & Transcript): Followed => ({
  ...source,
  ...fromTheStart(source),
  told: new Map(),
  isUntold: false,
  below: new Map(),
});

const isBehind = ({ path, offset, isUntold }: Followed) => isUntold || sizeOf(path) !== offset;

/** Tells the hub of the requests in this agent's transcripts, off the path of any reply. The hub counts each only once. */
export class TranscriptFollower {
  /** By path, the latest to have had a hook last. */
  private readonly followed = new Map<string, Followed>();
  private readonly due = new Set<Followed>();
  private isHubNew = false;
  private reading = Promise.resolve();
  private readonly soon = throttled(() => void this.read(), READ_DELAY_MS);
  /** For a row that was written later still, since an idle session has no further hook. */
  private again: NodeJS.Timeout | undefined;

  constructor(
    private readonly hub: HubClient,
    private readonly identity: Identity,
  ) {
    // The next hub may have another state folder, so it is told everything.
    hub.disconnected.on(() => (this.isHubNew = true));
    hub.connected.on(() => this.isHubNew && this.soon.request());
  }

  follow({ session, agent }: ConversationId, transcript: Transcript): void {
    const { followed } = this;
    const { path } = transcript;
    const entry = followed.get(path) ?? startFollowing({ session, agent, ...transcript });
    followed.delete(path);
    followed.set(path, entry);
    for (const oldest of [...followed.keys()].slice(0, -MAX_FOLLOWED)) followed.delete(oldest);
    this.due.add(entry);
    this.soon.request();
    clearTimeout(this.again);
    this.again = setTimeout(() => void this.flush(), 5 * READ_DELAY_MS).unref();
  }

  /** Looks at every transcript now. Never fails. */
  flush(): Promise<void> {
    for (const entry of this.followed.values()) if (entry.subagents ?? isBehind(entry)) this.due.add(entry);
    return this.read();
  }

  private read(): Promise<void> {
    return (this.reading = this.reading.then(async () => {
      for (const entry of this.isHubNew ? this.followed.values() : []) {
        for (const each of [entry, ...entry.below.values()]) Object.assign(each, { told: new Map(), isUntold: true });
        this.due.add(entry);
      }
      this.isHubNew = false;
      for (const entry of [...this.due]) {
        this.due.delete(entry);
        for (const each of [entry, ...this.subagentsOf(entry)])
          await this.readOn(each).catch((error: unknown) => log(describeError(error)));
      }
    }));
  }

  private subagentsOf({ session, reader, omitsCompactions, subagents, below }: Followed): Followed[] {
    for (const { agent, path } of subagents?.() ?? []) {
      if (this.followed.has(path)) below.delete(path);
      else if (!below.has(path)) below.set(path, startFollowing({ session, agent, path, reader, omitsCompactions }));
    }
    return [...below.values()].filter(isBehind);
  }

  private async readOn(entry: Followed): Promise<void> {
    const size = sizeOf(entry.path);
    if (size === 0) return;
    if (size < entry.offset) Object.assign(entry, fromTheStart(entry));
    entry.isUntold = true;
    const slicer = timeSlicer();
    const skip = (end: number) => (entry.offset = end);
    for (const { bytes, end } of readLines(entry.path, entry.offset, MAX_TRANSCRIPT_LINE_BYTES, skip)) {
      if (entry.add(bytes) || end !== undefined) entry.offset = end ?? entry.offset + bytes.length;
      const step = entry.parse?.(bytes);
      if (step) entry.gauge.add(step);
      if (slicer.isDue()) await slicer.rest();
    }
    const { told } = entry;
    const untold = liveRequests(entry.usage, entry.omitsCompactions).filter(
      (request) => told.get(request.id) !== tokensOf(request),
    );
    do {
      const requests = untold.splice(0, REQUESTS_PER_REPORT);
      await this.report(entry, requests);
      for (const request of requests) told.set(request.id, tokensOf(request));
    } while (untold.length > 0);
    entry.isUntold = false;
  }

  private report({ session, agent, gauge, parse }: Followed, requests: ApiRequest[]): Promise<unknown> {
    const name = this.identity.nameOf(agent);
    const subagent = name && name !== this.identity.name ? { id: agent, name } : undefined;
    const context = parse && (!agent || subagent) ? (gauge.context ?? null) : undefined;
    return this.hub.call('reportUsage', { session, subagent, context, requests });
  }
}

/** 0 for one that is not there yet, or is no file. */
function sizeOf(path: string): number {
  const stats = ignoreFailure(() => statSync(path));
  return stats?.isFile() ? stats.size : 0;
}
