import { describe, expect, test } from 'vitest';
import { renderCsv } from '../../src/core/base/csv';
import { resultOf } from '../../src/core/bus/spend/taskResult';
import { adviseQueue } from '../../src/core/usage/advice/queueStart';
import { renderQueueAdvice } from '../../src/core/usage/advice/renderFindings';
import { isCommit } from '../../src/core/usage/commits';
import { summariseTasks, taskCosts } from '../../src/core/usage/taskCosts';

const OUTPUT_RATES = { small: 1, large: 5, theirs: 9 };
const prices = {
  usdOf: ({ usd }) => usd,
  isUnpriced: ({ model }) => !OUTPUT_RATES[model],
  ratesFor: (model) => ({ output: OUTPUT_RATES[model] }),
};

/** A task is its outcome, how often it was sent back, and a conversation for each `[model, usd]`, one after the other. */
function costsOf(tasks, period = {}) {
  const attribution = { names: {}, work: {}, results: {} };
  const conversations = tasks.flatMap(([outcome, timesSentBack, ...turns], index) => {
    const task = `t${index + 1}`;
    attribution.results[task] = { outcome, timesSentBack };
    attribution.work[task] = [{ from: 0, value: task }];
    return turns
      .map(([model, usd], at) => {
        const session = `${task}-${at}`;
        attribution.names[`${session} `] = [{ from: 0, value: task }];
        return { client: model === 'theirs' ? 'two' : 'one', session, agent: '', requests: [{ at, model, usd }] };
      })
      .reverse();
  });
  return taskCosts(conversations, attribution, { prices, period, clientOf: ({ client }) => client });
}

test('a task counts under its first model, with all that other models and clients spent on it', () => {
  const tasks = costsOf([
    ['merged', 0, ['small', 1]],
    ['merged', 1, ['small', 1], ['large', 4], ['theirs', 2]],
    ['cancelled', 2, ['small', 3]],
    ['blocked', 0, ['small', 16]],
    ['done', 0, ['theirs', 10]],
  ]);
  expect(summariseTasks(tasks)).toMatchObject({
    ...{ merged: 3, usdPerMerged: 6, firstTimeShare: 0.5, neverLandedUsd: 3, openUsd: 16, isTooFew: true },
    byStart: [
      { client: 'one', model: 'small', merged: 2, usdPerMerged: 4, firstTimeShare: 1 / 3, cancelled: 1, open: 1 },
      { client: 'two', model: 'theirs', merged: 1, usdPerMerged: 10, firstTimeShare: 1 },
    ],
  });
});

test('a task that went on into a period has its whole price, and one that ended before is left out', () => {
  const tasks = [
    ['merged', 0, ['small', 1]],
    ['merged', 1, ['small', 1], ['large', 4]],
  ];
  expect(costsOf(tasks, { since: 1 })).toMatchObject([{ task: 't2', usd: 5, start: { model: 'small' } }]);
});

test('a repair, a rejection and a failed merge each send a task back', () => {
  const steps = [
    'submitted',
    'sent it back, since its work is not done',
    'rejected',
    'could not merge it, since it conflicts',
  ];
  const task = { status: 'done', awaitsMerge: true, history: steps.map((step) => ({ step })) };
  expect(resultOf(task)).toEqual({ outcome: 'open', timesSentBack: 3 });
});

describe('where the queue should start', () => {
  const merged = (model, ...usds) => usds.map((usd) => ['merged', 0, [model, usd]]);
  const adviceOn = (tasks, takesLoggedNames = () => true) =>
    adviseQueue(costsOf(tasks), { prices, now: 0, takesLoggedNames });
  const LARGE = merged('large', 5, 6, 5, 4, 5);
  const SMALL = [...merged('small', 1, 1, 1, 1, 1), ['merged', 2, ['small', 1], ['large', 3]]];

  test('is the cheaper model, with the dearer one to step up to', () => {
    expect(renderQueueAdvice(adviceOn([...LARGE, ...SMALL, ...merged('theirs', 3, 3, 3, 3, 3)]))).toEqual([
      'The queue: Start with one, small. It has the lowest price for a merged task, though the tasks differed too.',
      '  one, small: 6 of 6 merged, at $1.50 each with the work that did not land',
      '  two, theirs: 5 of 5 merged, at $3.00 each with the work that did not land',
      '  one, large: 5 of 5 merged, at $5.00 each with the work that did not land',
      '  To start there: oracle queue run --client one --model small,large',
      '  Or, to go on with another client when a plan runs low: oracle queue run --client one,two',
    ]);
  });

  test.each(['cancelled', 'blocked'])("is the dearer model where the cheaper one's tasks end up %s", (outcome) => {
    const failing = [...merged('small', ...Array(12).fill(2)), ...Array(48).fill([outcome, 2, ['small', 3]])];
    expect(adviceOn([...LARGE, ...failing]).actions).toMatchObject([{ target: '--client one --model large' }]);
  });

  test('has no model for a client that names its models in another way', () => {
    expect(adviceOn([...LARGE, ...SMALL], () => false).actions).toMatchObject([{ target: '--client one' }]);
  });

  test.each([
    ['tooFew', [...LARGE, ...merged('small', 1, 1, 1, 1), ['open', 0, ['small', 1]]]],
    ['tooFew', [...LARGE, ...merged('unpriced', 0, 0, 0, 0, 0)]],
    ['tooClose', [...LARGE, ...merged('small', 1, 9, 2, 8, 1)]],
  ])('is not said with the verdict %s', (verdict, tasks) => {
    expect(adviceOn(tasks)).toMatchObject({ verdict, actions: [] });
  });
});

test.each([
  ['git commit -m "Add tax"', true],
  ['cd shop && git add . && GIT_EDITOR=true git -C src -c a=b commit --amend', true],
  ['npm test\ngit commit -qam x', true],
  ['git commit --dry-run', false],
  ['git commit-tree HEAD', false],
  ['git log --grep commit', false],
  ['echo "run git commit"', false],
])('%j is a commit: %s', (command, expected) => {
  expect(isCommit(command)).toBe(expected);
});

test.each([
  ['Fix the cart', 'Fix the cart'],
  ['Say "hi", then go', '"Say ""hi"", then go"'],
  ['=SUM(A1)', "'=SUM(A1)"],
  [' @cmd', "' @cmd"],
  ['-2+3', "'-2+3"],
  ['a;=1', '"a;=1"'],
  ['12e4', "'12e4"],
  ['1/2', "'1/2"],
  [{ figure: -1.5 }, '-1.5'],
])('the cell %j is written as %s', (cell, written) => {
  expect(renderCsv([[cell, 'next']])).toBe(`${written},next`);
});
