// `npm run package [-- --target darwin-arm64 --repository URL --publisher NAME]`
import { parseArgs } from 'node:util';
import '../esbuild.mjs';
import { packageExtension } from './vsix.mjs';

const options = { target: { type: 'string' }, repository: { type: 'string' }, publisher: { type: 'string' } };
await packageExtension(parseArgs({ options }).values);
