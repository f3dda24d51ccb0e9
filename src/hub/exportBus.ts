import type { HubClient } from './client';

const TASKS_PER_CALL = 200;

/** The whole bus, in batches that each fit in one reply: agents, tasks, workflows and claims, and then mail. */
export async function* exportBus(hub: HubClient): AsyncGenerator<object[]> {
  const { agents, taskRows, others } = await hub.call('exportStart', {});
  yield agents;
  while (taskRows.length > 0) yield await hub.call('exportTasks', { rows: taskRows.splice(0, TASKS_PER_CALL) });
  yield others;
  for (let after: number | undefined = 0; after !== undefined;) {
    const page: { messages: object[]; next?: number } = await hub.call('exportMail', { after });
    yield page.messages;
    after = page.next;
  }
}
