import fc from 'fast-check';
import { expect, test } from 'vitest';
import { HeldSession } from '../support/heldSession.mjs';

/** Knows only what it was sent and what it wrote, and rebuilds each read from that and the markers' words. */
class Agent {
  lastSeenAs = new Map();
  next = new Map();
  previous = new Map();

  wrote(lines) {
    lines.forEach((line, index) => {
      if (index === 0) return;
      this.next.set(lines[index - 1], line);
      this.previous.set(line, lines[index - 1]);
    });
  }

  rebuild(result) {
    const lines = new Map();
    for (const row of result.split('\n')) {
      const text = row.slice(row.indexOf('\t') + 1);
      const marker = /^\[Lines (\d+)-(\d+) are as you last saw them([^.]*)\./.exec(text);
      if (marker) this.#fill(lines, Number(marker[1]), Number(marker[2]), marker[3]);
      else lines.set(parseInt(row), text);
    }
    for (const [number, text] of lines) this.lastSeenAs.set(number, text);
    return [...lines]
      .sort(([a], [b]) => a - b)
      .map(([number, text]) => `${number}\t${text}`)
      .join('\n');
  }

  #fill(lines, start, end, details) {
    const stretches = [...details.matchAll(/(?:(\d+)(?:-(\d+))? )?(?:you wrote|then numbered (\d+))/g)].map(
      ([, from = start, to = details.includes('edits') ? from : end, then]) => ({
        from: +from,
        to: +to,
        then: then && +then,
      }),
    );
    const written = [];
    for (let number = start; number <= end; number++) {
      const stretch = stretches.find(({ from, to }) => from <= number && number <= to);
      if (stretch && !stretch.then) written.push(number);
      else lines.set(number, this.lastSeenAs.get(stretch ? stretch.then + number - stretch.from : number));
    }
    for (const number of written)
      if (number > start && lines.has(number - 1)) lines.set(number, this.next.get(lines.get(number - 1)));
    for (const number of written.reverse())
      if (!lines.has(number)) lines.set(number, this.previous.get(lines.get(number + 1)));
  }
}

const place = fc.nat(300);
const range = fc.record({
  offset: fc.option(place, { nil: undefined }),
  limit: fc.option(fc.integer({ min: 1, max: 200 }), { nil: undefined }),
});
const change = { at: place, removed: fc.nat(12), added: fc.nat(12) };
const step = fc.oneof(
  { weight: 8, arbitrary: fc.record({ kind: fc.constant('read'), range }) },
  { weight: 4, arbitrary: fc.record({ kind: fc.constant('edit'), ...change }) },
  { weight: 3, arbitrary: fc.record({ kind: fc.constant('outside'), ...change }) },
  fc.record({ kind: fc.constantFrom('compact', 'revert', 'write', 'lostResult', 'move', 'wait'), ...change }),
);

test('what the agent was sent always lets it rebuild exactly the lines that it asked for', () => {
  let shortened = 0;
  const play = (steps) => {
    let made = 0;
    const unique = () => `line ${++made} with enough text to be worth leaving out`;
    const isUnique = (line) => line?.startsWith('line');
    const someLines = (count) =>
      Array.from({ length: count }, (_, index) => (index % 5 === 3 ? ['}', ''][made % 2] : unique()));
    const session = new HeldSession([...someLines(180), '']);
    const original = [...session.lines];
    let agent = new Agent();

    for (const { kind, range, at: anywhere, removed, added } of steps) {
      const { lines } = session;
      const at = anywhere % lines.length;
      if (kind === 'read') {
        const asked = { ...range, offset: range.offset && 1 + (range.offset % (lines.length - 1 || 1)) };
        const [result, full] = [session.read(asked), session.full(asked)];
        expect(agent.rebuild(result)).toBe(full);
        expect(result.length).toBeLessThanOrEqual(full.length);
        if (result !== full) shortened++;
      } else if (kind === 'edit' && isUnique(lines[at]) && isUnique(lines[at + removed + 1])) {
        const after = [lines[at], ...Array.from({ length: added }, unique), lines[at + removed + 1]];
        session.edit(lines.slice(at, at + removed + 2).join('\n'), after.join('\n'));
        agent.wrote(after);
      } else if (kind === 'outside') lines.splice(at, removed, ...someLines(added));
      else if (kind === 'move') lines.splice(added, 0, ...lines.splice(at, removed * 3));
      else if (kind === 'revert') session.lines = [...original];
      else if (kind === 'wait') session.minutes += 5 * added;
      else if (kind === 'lostResult') session.start(session.readCall());
      else if (kind === 'write') {
        session.write([...lines.slice(0, at), ...someLines(60), '']);
        agent.rebuild(session.full());
      } else if (kind === 'compact') {
        session.thread.forgetAll();
        agent = new Agent();
      }
    }
  };
  fc.assert(fc.property(fc.array(step, { minLength: 10, maxLength: 40 }), play), {
    seed: 20261,
    numRuns: Number(process.env.RUNS ?? 400),
  });
  expect(shortened).toBeGreaterThan(500);
});
