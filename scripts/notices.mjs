import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** What those packages carry inside them. */
const CARRIED = `ripgrep (https://github.com/BurntSushi/ripgrep) is under the Unlicense or the MIT licence, and includes PCRE2 (BSD).
tree-sitter and its grammars (https://github.com/tree-sitter) are under the MIT licence. SQLite is in the public domain.`;

/** The licence of every package that one of `sources` comes from. */
export function noticesFor(root, sources) {
  const folders = new Set(sources.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const notices = [...folders].sort().map((folder) => {
    const read = (name) => readFileSync(join(root, folder, name), 'utf8').trim();
    const { name, version, license } = JSON.parse(read('package.json'));
    const texts = readdirSync(join(root, folder))
      .filter((file) => /^(licen[sc]e|notice)/i.test(file))
      .map(read);
    return [`${name} ${version} (${license})`, ...texts].join('\n\n');
  });
  return `${['Agent Oracle includes the following software.', ...notices, CARRIED].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}
