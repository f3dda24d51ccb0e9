import { statSync } from 'node:fs';
import type { Transcript } from '../../clients/events';
import { throttled } from '../../core/base/emitter';
import { describeError } from '../../core/base/errors';
import { readLines } from '../../core/base/readLines';
import { timeSlicer } from '../../core/base/timeSlicer';
import type { ConversationId } from '../../core/cache/heldLines/conversations';
import { ContextGauge } from '../../core/usage/contextGauge';
import { MAX_TRANSCRIPT_LINE_BYTES } from '../../core/usage/historyStore';
import { raiseUsage, type ApiRequest } from '../../core/usage/requests';
import type { HubClient } from '../../hub/client';
import type { Identity } from '../bus/identity';
import { log } from '../log';

/** A client writes its transcript a moment after the hook that a row belongs to. */
const READ_DELAY_MS = 400;
const REQUESTS_PER_REPORT = 500;
const MAX_FOLLOWED = 200;

interface Followed extends ConversationId, Transcript {
  /** The offset after the last line that the hub has been told of. */
  offset: number;
  gauge: ContextGauge;
}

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
    // A hub that is killed loses its last second, so the next one is told everything.
    hub.disconnected.on(() => (this.isHubNew = true));
    hub.connected.on(() => this.isHubNew && this.soon.request());
  }

  follow({ session, agent }: ConversationId, transcript: Transcript): void {
    const { followed } = this;
    const { path } = transcript;
    const entry = followed.get(path) ?? { session, agent, ...transcript, offset: 0, gauge: new ContextGauge() };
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
    for (const entry of this.followed.values()) if (sizeOf(entry.path) !== entry.offset) this.due.add(entry);
    return this.read();
  }

  private read(): Promise<void> {
    return (this.reading = this.reading.then(async () => {
      if (this.isHubNew) for (const entry of this.followed.values()) this.due.add(rewind(entry));
      this.isHubNew = false;
      for (const entry of [...this.due]) {
        this.due.delete(entry);
        await this.readOn(entry).catch((error: unknown) => log(describeError(error)));
      }
    }));
  }

  private async readOn(entry: Followed): Promise<void> {
    const size = sizeOf(entry.path);
    if (size === 0) return;
    if (size < entry.offset) rewind(entry);
    const requests = new Map<string, ApiRequest>();
    const slicer = timeSlicer();
    let { offset } = entry;
    const report = async () => {
      await this.report(entry, [...requests.values()]);
      requests.clear();
      entry.offset = offset;
    };
    for (const { bytes, end } of readLines(entry.path, offset, MAX_TRANSCRIPT_LINE_BYTES)) {
      const step = entry.parse(bytes);
      offset = end ?? offset;
      if (step) entry.gauge.add(step);
      if (step && 'request' in step) {
        const earlier = requests.get(step.request.id);
        if (earlier) raiseUsage(earlier, step.request);
        else requests.set(step.request.id, step.request);
      }
      if (requests.size >= REQUESTS_PER_REPORT) await report();
      else if (slicer.isDue()) await slicer.rest();
    }
    await report();
  }

  private report({ session, agent, gauge, hasCacheLifetimes }: Followed, requests: ApiRequest[]): Promise<unknown> {
    const name = this.identity.nameOf(agent);
    const subagent = name && name !== this.identity.name ? { id: agent, name } : undefined;
    const context = hasCacheLifetimes && (!agent || subagent) ? (gauge.context ?? null) : undefined;
    return this.hub.call('reportUsage', { session, subagent, context, requests });
  }
}

const rewind = (entry: Followed) => Object.assign(entry, { offset: 0, gauge: new ContextGauge() });

/** 0 for one that is not there yet, or is no file. */
function sizeOf(path: string): number {
  try {
    const stats = statSync(path);
    return stats.isFile() ? stats.size : 0;
  } catch {
    return 0;
  }
}
