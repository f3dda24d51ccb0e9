// Ways of working that each make one of tune's changes pay.
import { reply } from './transcripts.mjs';

const PROMPT = { type: 'user', message: { content: 'Go on.' } };

/** A context that grows by `step` with each request. Every `pauseEvery` requests a prompt comes, after `pauseMinutes`. */
export function work({
  requests = 60,
  opening = 20_000,
  step = 500,
  lifetime = 60,
  pauseEvery = Infinity,
  pauseMinutes = 0,
  startMinutes = 0,
  calls = [],
} = {}) {
  let minutes = startMinutes;
  return Array.from({ length: requests }, (_, index) => {
    const isPaused = index > 0 && index % pauseEvery === 0;
    minutes += isPaused ? pauseMinutes : 1;
    const size = opening + index * step;
    const read = index === 0 || (isPaused && pauseMinutes > lifetime) ? 0 : size - step;
    const content = index === 0 ? calls.map((call, id) => ({ type: 'tool_use', id: `call_${id}`, ...call })) : [];
    const usage = { read, [lifetime === 60 ? 'write1h' : 'write5m']: size - read, output: 100 };
    return [...(isPaused ? [PROMPT] : []), reply({ minutes, content, ...usage })];
  }).flat();
}

export const LONG = { requests: 300, step: 2000 };
export const LONG_WITH_BREAKS = { ...LONG, pauseEvery: 50, pauseMinutes: 90 };
export const SHORT_PAUSES = { lifetime: 5, pauseEvery: 4, pauseMinutes: 20 };

/** The rows in which a recent client shows its opening context. Sizes are in characters. */
export function openingRows({ tools = {}, deferred = [], skills = {}, servers = {}, memory = {} } = {}) {
  const attachment = (type, fields) => ({ type: 'attachment', attachment: { type, ...fields } });
  const each = (sizes, make) => Object.entries(sizes).map(([name, chars]) => make(name, 'x'.repeat(chars)));
  return [
    {
      type: 'api-request-shape',
      shape: { tools: each({ Read: 2000, ...tools }, (name, description) => ({ name, description })) },
    },
    attachment('deferred_tools_delta', { addedNames: deferred }),
    attachment('mcp_instructions_delta', {
      addedNames: Object.keys(servers),
      addedBlocks: each(servers, (_, text) => text),
    }),
    attachment('skill_listing', {
      names: Object.keys(skills),
      content: each(skills, (name, text) => `- ${name}: ${text}`).join('\n'),
    }),
    attachment('instructions', { files: each(memory, (path, content) => ({ path, content })) }),
  ];
}
