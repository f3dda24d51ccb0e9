import * as z from 'zod';
import { mainOrUnknown, plainClient, type AgentClient } from '../client';
import { eventsAt, type Happening } from '../events';
import { describePermission } from '../callWords';
import { afterCall, type ToolKinds } from '../toolEvents';
import { requestSchema } from './messages';
import { openCodeRules } from './permissions';

const TOOLS: ToolKinds = {
  read: 'read',
  edit: 'change',
  write: 'change',
  apply_patch: 'change',
  grep: 'grep',
  bash: 'run',
};

/** `id` is the conversation's own session, and `session` the one at the top of its parents. */
const reportSchema = z.object({
  event: z.string(),
  id: z.string().min(1),
  session: z.string().min(1),
  cwd: z.string(),
  details: z.unknown().optional(),
});

/** What `plugin.ts` sends. */
export type PluginReport = z.output<typeof reportSchema>;

const callSchema = z.object({ tool: z.string(), input: z.unknown().default({}), text: z.string() });
const permissionSchema = z.object({ permission: z.string(), patterns: z.array(z.string()).catch([]) });

/** All of a process's sessions and subagents share our server, and a call does not say whose it is. */
export function createOpenCode(): AgentClient {
  /** The sessions at work, each with its kind of agent, which is empty if untold. */
  const busy = new Map<string, string>();
  /** Nothing can be added to a conversation when it is compacted, so the brief goes with its next result. */
  const compacted = new Set<string>();
  let main: string | undefined;

  function happeningsOf({ event, id, session, cwd, details }: PluginReport): Happening[] {
    switch (event) {
      case 'request':
        busy.set(id, z.string().catch('').parse(details));
        return [{ type: 'requestStarting' }];
      case 'tool': {
        const restart: Happening[] = compacted.delete(id) ? [{ type: 'restarted', isCleared: false }] : [];
        return [...restart, ...afterCall(TOOLS, callSchema.parse(details), cwd)];
      }
      case 'reply':
        return id === session ? [{ type: 'turnEnding', mayGoOn: true }] : [];
      case 'session.idle':
        busy.delete(id);
        return [{ type: id === session ? 'idle' : 'subagentStopped' }];
      case 'permission.asked': {
        const { permission, patterns } = permissionSchema.parse(details);
        return [{ type: 'permissionRequested', request: describePermission(permission, patterns.join(' ')) }];
      }
      case 'message': {
        const { data: request } = requestSchema.safeParse(details);
        return request ? [{ type: 'requestFinished', request }] : [];
      }
      case 'compaction':
        compacted.add(id);
        return [{ type: 'compacting' }];
      case 'pruned':
      case 'message.removed':
        return [{ type: 'compacting' }];
      default:
        return [];
    }
  }

  return {
    ...plainClient,
    rulesAt: (env, folder) => openCodeRules(env, folder, [...new Set(busy.values())].filter(Boolean)),
    needsRelay: true,
    callerOf: () => mainOrUnknown([...busy.keys()].every((id) => id === main)),
    parseHook(given) {
      const report = reportSchema.parse(given);
      const { id, session, cwd: folder } = report;
      const events = eventsAt({ session, agent: id === session ? '' : id, folder }, happeningsOf(report));
      if (id === session && events.length > 0) main = id;
      return { events, render: ({ context }) => context ?? '' };
    },
  };
}
