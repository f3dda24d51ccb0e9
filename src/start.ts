// dist/cli.js and dist/mcp.js are this file. Node can cache only the code that is loaded after it has been asked to.
import Module, { createRequire } from 'node:module';

(Module as { enableCompileCache?: () => unknown }).enableCompileCache?.(); // Node 22.8 and later.
createRequire(__filename)(__filename.replace(/\.js$/, '.bundle.js'));
