import fc from 'fast-check';

const ODD = [
  null,
  '',
  -1,
  0,
  1,
  1.5,
  2 ** 31,
  1e300,
  true,
  [],
  {},
  '\0',
  '\ud800',
  '__proto__',
  'constructor',
  '../..',
  '*',
];
export const anything = fc.oneof(fc.constantFrom(...ODD), fc.jsonValue({ maxDepth: 1 }));

/** `sound` with a few of its parts, at any depth, replaced or left out. Inputs that are nearly right get furthest. */
export function mutationsOf(sound) {
  const nested = Object.entries(sound !== null && typeof sound === 'object' ? sound : {});
  const parts = nested.map(([, value]) => mutationsOf(value));
  const kept = Array.isArray(sound)
    ? fc.tuple(...parts)
    : nested.length > 0
      ? fc.tuple(...parts).map((values) => Object.fromEntries(nested.map(([key], at) => [key, values[at]])))
      : fc.constant(sound);
  return fc.oneof({ weight: 24, arbitrary: kept }, { weight: 2, arbitrary: anything }, fc.constant(undefined));
}
export const mutationsOfAny = (...sound) => fc.oneof(...sound.map(mutationsOf));

/** Text with a few characters cut, added or changed. */
export const typosOf = (text) =>
  fc
    .array(fc.tuple(fc.nat(text.length), fc.nat(2), fc.string({ unit: 'binary', maxLength: 2 })), {
      minLength: 1,
      maxLength: 3,
    })
    .map((typos) =>
      typos.reduce((typed, [at, cut, added]) => typed.slice(0, at) + added + typed.slice(at + cut), text),
    );
