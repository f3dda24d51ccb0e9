// Finds the examples in a page of the manual and plays them. docs/contributing.md says how one is written.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { marked } from 'marked';
import { SampleShop, SCENES } from './sampleShop.mjs';
import { ROOT } from './sandbox.mjs';

const STEP = /^(\$|#|[a-z]+>) /;
const NOT_RUN = /^<!-- not run: \S[^]*-->/;
const ANYTHING = '…';

/** The steps of a page's `console` blocks, each with the heading above it and the output that the page shows. */
export function stepsOf(markdown) {
  const steps = [];
  let heading;
  let previous;
  for (const token of marked.lexer(markdown).filter(({ type }) => type !== 'space')) {
    if (token.type === 'heading') heading = token.text;
    if (token.lang === 'console' && !NOT_RUN.test(previous?.raw ?? '')) {
      if (!STEP.test(token.text)) throw new Error(`An example under "${heading}" does not begin with a step.`);
      for (const line of token.text.split('\n')) {
        if (STEP.test(line)) steps.push({ heading, line, shown: [] });
        else steps.at(-1).shown.push(line);
      }
    }
    previous = token;
  }
  return steps.map((step) => ({ ...step, shown: step.shown.join('\n').trimEnd() }));
}

export const stepsOfPage = (page) => stepsOf(readFileSync(join(ROOT, page), 'utf8'));

/** Plays steps in order in a new sample shop, and yields each with its real `output`. */
export async function* play(steps) {
  const shop = new SampleShop();
  try {
    await shop.open();
    for (const step of steps) yield { ...step, output: shop.withPlainPaths(await perform(shop, step.line)).trimEnd() };
  } finally {
    await shop.close();
  }
}

async function perform(shop, line) {
  const [, prompt, rest] = /^(\S+) (.*)$/.exec(line);
  if (prompt === '#') {
    if (!Object.hasOwn(SCENES, rest)) throw new Error(`scripts/sampleShop.mjs has no scene "${rest}"`);
    return (await SCENES[rest](shop)) ?? '';
  }
  if (prompt === '$') {
    const [program, ...args] = rest.match(/"[^"]*"|'[^']*'|\S+/g).map((word) => word.replace(/^(["'])(.*)\1$/, '$2'));
    if (program !== 'oracle') throw new Error(`Only oracle is run. Mark this example as not run: ${line}`);
    return shop.type(args);
  }
  const [, tool, input = '{}'] = /^(\S+)(?: (.*))?$/.exec(rest);
  const session = await shop.session(prompt.slice(0, -1));
  return (await session.call(tool, JSON.parse(input))).text;
}

/** Whether `output` is what a page shows. "…" stands for any text in a line or, alone on a line, for any lines. */
export function isAsShown(output, shown) {
  const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  const patternOf = (line) =>
    line.trim() === ANYTHING ? '(?:.*\n)+' : `${line.split(ANYTHING).map(escaped).join('.+')}\n`;
  return new RegExp(`^${shown.split('\n').map(patternOf).join('')}$`).test(`${output}\n`);
}
