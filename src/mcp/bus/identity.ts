import type { AgentClient } from '../../clients/client';
import type { Environment } from '../../core/base/environment';
import type { Activity } from '../../core/bus/agents/caller';
import type { Place } from '../../core/workspace/worktree';
import type { HubEvent } from '../../hub/protocol';

const SESSIONS_KEPT = 8;

/** Who this agent is on the bus. It is kept here so that a new hub can be told. */
export class Identity {
  name: string | undefined;
  names: string[] = [];
  activity: Activity | undefined;
  waitingFor: string | undefined;
  lastStep: string | undefined;
  /** Those that the hooks have named, the current one last. */
  sessions: string[] = [];
  private readonly subagents = new Map<string, { name: string; isRunning: boolean }>();

  constructor(
    private readonly env: Environment,
    private readonly place: () => Place,
    private readonly client: () => AgentClient,
  ) {}

  get hasChosenName(): boolean {
    return Boolean(this.env.ORACLE_AGENT_NAME);
  }

  readonly introduce = () => ({
    role: 'agent' as const,
    place: this.place(),
    chosenName: this.env.ORACLE_AGENT_NAME || undefined,
    sessions: [...this.client().sessionsIn(this.env), ...this.sessions],
    activity: this.activity,
    waitingFor: this.waitingFor,
    lastStep: this.lastStep,
    names: this.name === undefined ? this.names : [...new Set([this.name, ...this.names])],
  });

  readonly onEvent = (event: HubEvent): void => {
    if (event.type === 'identity') ({ name: this.name, names: this.names } = event);
  };

  /** True if it is not the session that was current. */
  enterSession(session: string): boolean {
    if (this.sessions.at(-1) === session) return false;
    this.sessions = [...this.sessions, session].slice(-SESSIONS_KEPT);
    return true;
  }

  nameSubagent(subagent: string, name: string): void {
    this.subagents.set(subagent, { name, isRunning: true });
  }

  setRunning(subagent: string, isRunning: boolean): void {
    const entry = this.subagents.get(subagent);
    if (entry) entry.isRunning = isRunning;
  }

  /** The name that a subagent registered. Otherwise undefined, which the hub takes for the connection's own. */
  nameOf(subagent: string | undefined): string | undefined {
    const name = subagent ? this.subagents.get(subagent)?.name : undefined;
    return name && this.names.includes(name) ? name : undefined;
  }

  /** The names whose mail goes to a conversation. The main one takes whatever no running subagent does. */
  namesReadBy(subagent: string | undefined): string[] {
    if (subagent) return this.names.filter((name) => name === this.nameOf(subagent) && name !== this.name);
    const taken = [...this.subagents.values()].flatMap(({ name, isRunning }) => (isRunning ? [name] : []));
    return this.names.filter((name) => name === this.name || !taken.includes(name));
  }
}
