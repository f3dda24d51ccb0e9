// dist/cli.js and dist/mcp.js are this file. It runs the bundle of the same name with the bytecode that the build made
// for it, because compiling takes longer than a command's work. V8 passes over bytecode from another version of itself.
import { readFileSync } from 'node:fs';
import { Script } from 'node:vm';

const path = __filename.replace(/\.js$/, '.bundle.js');
const source = readFileSync(path, 'latin1');
const bytecode = readFileSync(__filename.replace(/\.js$/, '.bytecode'));

// Both begin with the bundle's digest. They can differ for a moment while an update replaces them.
const [digest = ''] = source.split('\n', 1);
const cachedData =
  bytecode.toString('latin1', 0, digest.length) === digest ? bytecode.subarray(digest.length) : undefined;
const run = new Script(source, { filename: path, cachedData }).runInThisContext() as (...scope: unknown[]) => void;
run(require, {}, {}, __filename, __dirname);
