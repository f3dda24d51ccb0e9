// `npm run bench [part…]`: prints the table of docs/performance.md.
import { cpus } from 'node:os';
import '../esbuild.mjs';
import { Sandbox } from '../scripts/sandbox.mjs';
import { measureClaudeCode } from './claudeCode.mjs';
import { measureCost } from './cost.mjs';
import { measureFileTools } from './fileTools.mjs';
import { measureLoad, measureMemory } from './load.mjs';
import { measureMail } from './mail.mjs';
import { TABLE_HEAD } from './measure.mjs';
import { measurePages } from './pages.mjs';
import { measureProjectTools } from './projectTools.mjs';
import { measureReads } from './reads.mjs';
import { measureRooms } from './rooms.mjs';
import { measureManyAgents, measureManyFiles, measureManyMessages } from './scale.mjs';
import { measureViews } from './views.mjs';

const PARTS = {
  reads: measureReads,
  load: measureLoad,
  memory: measureMemory,
  claudeCode: measureClaudeCode,
  cost: measureCost,
  mail: measureMail,
  fileTools: measureFileTools,
  projectTools: measureProjectTools,
  views: measureViews,
  pages: measurePages,
  rooms: measureRooms,
  manyFiles: measureManyFiles,
  manyMessages: measureManyMessages,
  manyAgents: measureManyAgents,
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
const unknown = chosen.filter((name) => !Object.hasOwn(PARTS, name));
if (unknown.length > 0) throw new Error(`No such part: ${unknown}. The parts are ${Object.keys(PARTS).join(', ')}.`);

console.log(
  `Node ${process.version}, ${process.platform}, ${cpus().length} cores of ${cpus()[0].model}. Median (95th percentile).\n`,
);
console.log(TABLE_HEAD);
for (const name of chosen) {
  const boxes = [];
  try {
    await PARTS[name]((env) => boxes[boxes.push(new Sandbox(env)) - 1]);
  } finally {
    for (const box of boxes) await box.close();
  }
}
