// `npm run package [-- --target darwin-arm64]`
import { parseArgs } from 'node:util';
import '../esbuild.mjs';
import { packageExtension } from './vsix.mjs';

await packageExtension(parseArgs({ options: { target: { type: 'string' } } }).values.target);
