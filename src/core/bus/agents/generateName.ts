import { randomInt } from 'node:crypto';
import { basename } from 'node:path';

const WORDS = (
  'otter heron lynx finch badger marten ibis gecko bison crane dingo egret ferret gibbon hare jackal koala lemur ' +
  'moose newt osprey panda quail raven seal tapir viper walrus yak zebra beaver cobra dove elk falcon goose'
).split(' ');

/** A name such as `shop-otter`, which no agent has ever had, so that it cannot inherit another's mail. */
export function generateName(project: string | undefined, isTaken: (name: string) => boolean): string {
  const stem = /[a-z0-9]+(-[a-z0-9]+)*/.exec(
    basename(project ?? '')
      .toLowerCase()
      .replace(/[ _.]/g, '-')
      .slice(0, 24),
  )?.[0];
  const first = randomInt(WORDS.length);
  for (let attempt = 0; ; attempt++) {
    const round = Math.floor(attempt / WORDS.length);
    const name = `${stem ?? 'agent'}-${WORDS[(first + attempt) % WORDS.length] ?? ''}${round ? round + 1 : ''}`;
    if (!isTaken(name)) return name;
  }
}
