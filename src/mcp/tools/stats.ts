import * as z from 'zod';
import { count, formatBytes, formatNumber } from '../../core/base/text';
import { savingsReport } from '../../core/usage/report';
import { countersUnder, describeTally, summarise } from '../../core/usage/tally';
import { cacheTool } from './families';

const stats = cacheTool({
  name: 'stats',
  group: 'files',
  description: 'Cache size, hits and estimated net tokens saved.',
  details: 'See [Savings](savings.md) for what is counted.',
  input: z.object({}),
  effect: 'reads',
  async run({ hub, reporter, access }) {
    await reporter.flush();
    const [storage, { lifetime }, status] = await Promise.all([
      hub.call('cacheSize', { folders: access.roots }),
      hub.call('savings', {}),
      hub.call('status', {}),
    ]);
    const session = reporter.sessionTally();
    const calls = countersUnder(session, 'calls');
    const memory = { server_bytes: process.memoryUsage.rss(), hub_bytes: status.memoryBytes };
    const text = [
      'Token figures are estimates, net of all that we cost.',
      `Session: ${describeTally(session)}`,
      `All time: ${describeTally(lifetime)}`,
      `Cache: ${count(storage.files, 'file')}, ${formatBytes(storage.size)}, ${formatNumber(storage.tokens)} tokens`,
      `Calls: ${Object.entries(calls)
        .map(([tool, times]) => `${tool} ${times}`)
        .join(', ')}`,
      `Memory: server ${formatBytes(memory.server_bytes)}, hub ${formatBytes(memory.hub_bytes)}`,
    ].join('\n');
    return {
      text,
      data: {
        estimate: true,
        storage,
        session: summarise(session),
        lifetime: summarise(lifetime),
        tool_calls: calls,
        memory,
      },
    };
  },
});

const oracleStats = cacheTool({
  name: 'oracle_stats',
  group: 'project',
  description: 'Savings: this session, recent ones, all time.',
  input: z.object({}),
  effect: 'reads',
  async run({ hub, reporter }) {
    await reporter.flush();
    const { lifetime, sessions } = await hub.call('savings', {});
    return savingsReport(
      'This session',
      reporter.sessionTally(),
      sessions.map(({ tally }) => tally),
      lifetime,
    );
  },
});

export const statsTools = [stats, oracleStats];
