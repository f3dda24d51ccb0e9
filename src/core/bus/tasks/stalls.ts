import { action } from '../../base/actions';
import { findAgent, hasSession } from '../agents/agents';
import type { Caller } from '../agents/caller';
import type { AgentRegistry } from '../agents/registry';
import type { Bus } from '../bus';
import { busNotice, keepWork } from './keepWork';
import type { Task } from './task';
import { IS_OPEN, selectTasks } from './taskStore';
import { workOf, type Stall, type Work } from './work';

/** A client starts its server again if that dies, and is back within this time. */
export const GONE_AFTER_MS = 5000;
/** Not every client tells that a prompt was answered, so this must outlast most commands. */
const WAITING_AFTER_MS = 5 * 60_000;

/** Tells a task's creator, once, when its agent has gone or has long been waiting for a permission. */
export class StallWatch {
  private readonly waitingSince = new WeakMap<Caller, number>();

  constructor(
    private readonly bus: Bus,
    private readonly registry: AgentRegistry,
  ) {
    registry.changed.on(() => {
      for (const agent of registry.agents()) {
        if (agent.activity !== 'waiting') this.waitingSince.delete(agent);
        else if (!this.waitingSince.has(agent)) this.waitingSince.set(agent, bus.now());
      }
    });
  }

  /** With `names`, only their tasks. */
  check(names?: string[]): void {
    const { bus } = this;
    const where = `${IS_OPEN} AND assignee != created_by`;
    const tasks =
      names?.flatMap((name) => selectTasks(bus.sql, `${where} AND assignee = ?`, name)) ?? selectTasks(bus.sql, where);
    for (const task of tasks) {
      const work = workOf(bus.sql, task);
      const stall = this.stallOf(task, work);
      if (stall !== work.stall) keepWork(bus, task, { stall: stall ?? null }, stall && [noticeOf(task, stall)]);
    }
  }

  private stallOf({ assignee = '', status, createdAt }: Task, { startedAt = 0 }: Work): Stall | undefined {
    const { sql, now } = this.bus;
    const holder = this.registry.holderOf(assignee);
    if (holder) return now() - (this.waitingSince.get(holder) ?? Infinity) >= WAITING_AFTER_MS ? 'waiting' : undefined;
    // A script was never there to leave, and an agent that has just been started is yet to come.
    const seen = hasSession(sql, assignee) ? (findAgent(sql, assignee)?.last_seen ?? 0) : 0;
    const wasAtWork = seen > Math.max(startedAt, status === 'pending' ? Date.parse(createdAt) : 0);
    return wasAtWork && now() - seen >= GONE_AFTER_MS ? 'gone' : undefined;
  }
}

function noticeOf(task: Task, stall: Stall) {
  const { id, assignee = '', createdBy } = task;
  const actions = [action('startTask', id), action('startNewAgent', id)];
  if (stall === 'gone')
    return {
      ...busNotice(task, createdBy, stall, 'has lost its agent', `The session of ${assignee} has ended.`),
      actions,
    };
  const body = `${assignee} asked for a permission over five minutes ago, and has done nothing since. Only the user can answer, in its terminal.`;
  return busNotice(task, createdBy, stall, 'is waiting for the user', body);
}
