import * as z from 'zod';
import { readWhole } from '../../core/cache/heldLines/wholeRead';
import { cacheTool, fileTool } from './families';

const path = z.string().min(1);

const oracleRead = fileTool({
  name: 'oracle_read',
  group: 'project',
  description: 'Read a whole file; later reads in this conversation give only what changed. full=true gives all.',
  details: "It shares its memory with Claude Code's own Read. Files up to 10 MiB.",
  input: z.object({ path, full: z.boolean().default(false) }),
  effect: 'reads',
  long: true,
  run: readWhole,
});

const oracleForget = cacheTool({
  name: 'oracle_forget',
  group: 'project',
  description: 'Make the next read of a file whole.',
  input: z.object({ path }),
  effect: 'changesCache',
  run({ access, conversations }, input) {
    const target = access.locate(input.path);
    for (const conversation of conversations.all()) conversation.forget(target.path);
    return { text: `Forgot ${target.name}; its next read is whole.`, data: { path: target.name } };
  },
});

export const heldFileTools = [oracleRead, oracleForget];
