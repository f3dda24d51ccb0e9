import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generatedFiles } from './generated.mjs';
import { ROOT } from './sandbox.mjs';

for (const [path, text] of Object.entries(await generatedFiles())) writeFileSync(join(ROOT, path), text);
