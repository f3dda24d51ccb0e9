import * as z from 'zod';
import { orStringified, splitCommaList } from '../../core/base/operation';
import { realPathOf, resolveGiven } from '../../core/base/paths';
import { agentOperations } from '../../core/bus/agents/agentOperations';
import { MAX_LISTED_AGENTS, type Agent } from '../../core/bus/agents/roster';
import { claimOperations } from '../../core/bus/claims/claimOperations';
import { renderAgents, renderClaims, renderInbox } from '../../core/bus/render';
import { busTool } from './busTool';
import { agentTool } from './families';
import { handOver } from './messages';

const claimInput = claimOperations.claim.input;

/** A program that reads the fields must not be given a part for the whole. */
const limitFor = (isStructured: boolean) => (isStructured ? undefined : MAX_LISTED_AGENTS);

function renderFirst(agents: Agent[], total: number): string {
  const shown = agents.slice(0, MAX_LISTED_AGENTS);
  return renderAgents(shown, { omitted: total - shown.length });
}

export const agentTools = [
  agentTool({
    name: 'oracle_msg_register',
    group: 'bus',
    description: 'Choose your name. Lists the agents and your unread mail.',
    details: 'It can be repeated; a role that is left out is kept. A name that another live session holds is refused.',
    input: agentOperations.register.input.omit({ forSubagent: true }),
    effect: 'changesBus',
    long: true,
    async run(context, input) {
      const { hub, identity, subagent } = context;
      const data = await hub.call('register', { ...input, forSubagent: subagent !== undefined });
      if (subagent) identity.nameSubagent(subagent, input.name);
      const others = data.roster.filter(({ name }) => name !== input.name);
      const inbox = handOver(context, {
        agent: input.name,
        messages: data.unread,
        remaining: data.unreadCount - data.unread.length,
      });
      const text = [
        `Registered as ${input.name}.`,
        ...(others.length > 0 ? [renderAgents(others, data)] : []),
        renderInbox(inbox, 'model'),
      ];
      return { text: text.join('\n'), data: { ...data, unread: inbox.messages } };
    },
  }),

  agentTool({
    name: 'oracle_msg_agents',
    group: 'bus',
    description: 'List the agents and their state.',
    details: `It gives at most ${MAX_LISTED_AGENTS}, live ones first. Structured content has all.`,
    input: z.object({}),
    effect: 'reads',
    async run({ hub, identity, ownName, isStructured }) {
      const data = await hub.call('agents', { limit: limitFor(isStructured) });
      const own = ownName ?? identity.name;
      return {
        text: `${own ? `You are ${own}.\n` : ''}${renderFirst(data.agents, data.count)}`,
        data,
      };
    },
  }),

  busTool({
    name: 'oracle_msg_heartbeat',
    description: 'Say you are alive. Rarely needed.',
    operation: 'heartbeat',
    input: agentOperations.heartbeat.input,
    actor: 'name',
    render: ({ name }) => `${name} is active.`,
  }),

  agentTool({
    name: 'oracle_msg_stale',
    group: 'bus',
    description: 'Agents not seen lately.',
    input: agentOperations.stale.input.omit({ limit: true }),
    effect: 'reads',
    async run({ hub, isStructured }, input) {
      const data = await hub.call('stale', { ...input, limit: limitFor(isStructured) });
      return { text: renderFirst(data.stale, data.count), data };
    },
  }),

  busTool({
    name: 'oracle_msg_unregister',
    description: 'Give up a name. Its mail stays.',
    operation: 'unregister',
    input: agentOperations.unregister.input,
    isRisky: ({ name }) => name === undefined,
    actor: 'name',
    render: ({ name, removed }) => (removed ? `Removed ${name}.` : `${name} was not registered.`),
  }),

  agentTool({
    name: 'oracle_claim',
    group: 'bus',
    description: 'Tell other agents you are working on these files or globs. No paths: list, or release all.',
    details: 'Claims are advisory, and lapse when you leave or make no tool call for 30 minutes.',
    input: claimInput
      .omit({ agent: true })
      .extend({ paths: orStringified(claimInput.shape.paths.unwrap(), splitCommaList).optional() }),
    // An empty `path` would count as none, and a release would then give up every claim.
    translate: ({ path, ...rest }) => ({ ...rest, path: path === '' && rest.release ? [''] : path }),
    isRisky: ({ release, paths = [] }) => release && paths.length === 0,
    effect: 'changesBus',
    async run({ hub, base, identity, ownName }, input) {
      const paths = input.paths?.map((path) => realPathOf(resolveGiven(base, path)));
      // The client's roots may have moved this agent since it connected.
      await hub.call('presence', identity.introduce());
      const data = await hub.call('claim', { ...input, paths, agent: ownName });
      return { text: renderClaims(data), data };
    },
  }),
];
