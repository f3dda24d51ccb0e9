import type * as z from 'zod';
import type { InputOf, OperationName, ResultOf } from '../../hub/protocol';
import type { Tool } from '../tool';
import { agentTool } from './families';

interface BusTool<Name extends OperationName> extends Omit<Tool, 'group' | 'run' | 'effect'> {
  operation: Name;
  input: z.ZodObject;
  effect?: Tool['effect'];
  /** The argument that names the caller. A subagent that has registered need not give it. */
  actor?: keyof InputOf<Name> & string;
  render: (result: ResultOf<Name>) => string;
}

/** A tool that is one operation of the hub and nothing more. */
export function busTool<Name extends OperationName>({
  operation,
  actor,
  render,
  effect = 'changesBus',
  ...tool
}: BusTool<Name>): Tool {
  return agentTool({
    ...tool,
    group: 'bus',
    effect,
    async run({ hub, ownName }, input) {
      const own = actor && { [actor]: input[actor] ?? ownName };
      const result = await hub.call(operation, { ...input, ...own } as InputOf<Name>);
      return { text: render(result), data: result as object };
    },
  });
}
