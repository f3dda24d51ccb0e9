import '../esbuild.mjs';
import { packageExtension } from './vsix.mjs';

await packageExtension();
