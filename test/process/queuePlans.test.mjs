import { describe, expect, test } from 'vitest';
import { PlanRoom } from '../../src/core/queue/planRoom';
import { queueProject } from '../support/queueProject.mjs';
import { expectFailure } from '../support/sandbox.mjs';
import { BROKEN } from '../support/taskProject.mjs';

const HOUR = 3_600_000;
const inSeconds = (seconds) => Math.ceil(Date.now() / 1000) + seconds;
const used = (utilization, resetsAt, name = 'five_hour') => ({
  plan: { status: 'allowed', unifiedWindows: { [name]: { utilization, resetsAt } } },
});
const write = (text, path = 'src/tax.js') => ({ write: { [path]: text } });
const flag = ({ args }, name) => args.find((arg) => arg.startsWith(`--${name}=`))?.split('=')[1];

describe('a plan', () => {
  const reading = (usedPercent, resetsAt = 2 * HOUR, windowMinutes = 300) => ({
    client: 'claude',
    windowMinutes,
    usedPercent,
    resetsAt,
    at: 1,
  });
  const roomOf = ({ own, others = [], hasSpent, hasKey = false, ...terms }) => {
    const room = new PlanRoom('It', { reserve: 20, allowsOverage: false, ...terms }, hasKey);
    room.noteOthers(others);
    if (own) room.note({ readings: [], ...own }, HOUR);
    if (hasSpent) room.noteSpending([]);
    return room;
  };
  const overage = { readings: [reading(100)], limit: { resetsAt: 2 * HOUR }, isOverage: true };

  test.each([
    ['of which nothing is known', {}, undefined, false],
    ['with just the reserve left', { others: [reading(80)] }, undefined, true],
    ['with less', { others: [reading(81)] }, 2, true],
    ['with two full windows', { others: [reading(90), reading(90, 9 * HOUR, 10_080)] }, 9, true],
    ['whose window has been reset', { others: [reading(99, HOUR / 2)] }, undefined, true],
    ['with no reserve', { others: [reading(99)], reserve: 0 }, undefined, true],
    ['that is used up, with no reserve', { others: [reading(100)], reserve: 0 }, 2, true],
    ['of other sessions, where this one has a key', { others: [reading(90)], hasKey: true }, undefined, false],
    ['of other sessions, where this one has paid', { others: [reading(90)], hasSpent: true }, undefined, false],
    ['at a limit with no known reset', { own: { limit: {} } }, 1.25, false],
    ['in overage', { own: overage, reserve: 0 }, 2, true],
    ['in overage that is allowed', { own: overage, allowsOverage: true }, undefined, false],
    ['at a limit, though overage is allowed', { own: { ...overage, isOverage: false }, allowsOverage: true }, 2, true],
  ])('%s', (_, given, hours, isOnPlan) => {
    const room = roomOf(given);
    expect([room.pause(HOUR)?.until, room.isOnPlan]).toEqual([hours && hours * HOUR, isOnPlan]);
  });
});

test('a run stops between two steps at the reserve, and does not wait for a reset that is days away', async () => {
  const steps = [used(0.85, inSeconds(200_000), 'seven_day'), write('// begun'), { pause: true }, write('// never')];
  const { box, plan, turnsOf, status, get, run } = queueProject({ t1: [steps, []] });
  await plan('- Add tax\n- Show tax');
  const said = await box.ok(['queue', 'run', '--parallel', '1']);
  expect(said).toMatch(
    /has used 85% of its week, and 20% is kept in reserve. It gets no work until \w{3} [^]*too far off/,
  );
  expect(await status()).toMatchObject({
    needsYou: [],
    plans: [{ client: 'claude', windowMinutes: 10_080, usedPercent: 85 }],
  });
  expect(await box.ok(['task', 'diff', 't1'])).toContain('+// begun');
  expect((await get('t1')).status).toBe('in_progress');
  expect((await run()).stoppedBy).toBe('plan');
  expect([turnsOf('t1').length, turnsOf('t2').length]).toEqual([1, 0]);
  expect((await run('--reserve', '10', '--land', 'checks', '--no-evidence')).landed).toHaveLength(2);
});

test('a limit is no failed try however often it comes, and --until still ends the run', async () => {
  const { plan, play, run, turnsOf, box } = queueProject();
  const limit = (resetsAt) => [
    { plan: { status: 'rejected', rateLimitType: 'five_hour', resetsAt } },
    { fail: 'Limit reached' },
  ];
  await plan('- Add tax');
  play({ t1: [limit(inSeconds(3600))] });
  for (let round = 0; round < 2; round++) {
    // Each run has a key, and so asks for itself.
    const ended = await box.json(['queue', 'run', '--until', '30m'], { env: { ANTHROPIC_API_KEY: 'dummy' } });
    expect(ended).toMatchObject({
      stoppedBy: 'plan',
      needsYou: [],
      waiting: [{ why: expect.stringMatching(/^waits until/) }],
    });
  }
  expect(await box.ok(['queue', 'log', 't1'])).not.toContain('tried again');
  expect((await run('--until', '30m')).stoppedBy).toBe('plan');
  expect(turnsOf('t1')).toHaveLength(2);
});

test('on a plan the default budget does not apply, and a malformed reading is no plan and stops nothing', async () => {
  const costly = [{ spend: { input_tokens: 100_000, output_tokens: 10 } }, write(BROKEN)];
  const { plan, run, set, status } = queueProject({
    t1: [[used('much', 'soon'), { pause: true }, ...costly]],
    t2: [[used(0.1, inSeconds(3600)), ...costly], [write('')]],
  });
  await set('taskBudgetUsd', '0.1');
  await plan('- Add tax');
  expect((await run()).needsYou).toMatchObject([{ task: 't1', kind: 'budget' }]);
  expect((await status()).plans).toEqual([]);
  await plan('- Show tax');
  expect((await run()).needsYou).toMatchObject([{ task: 't1' }, { task: 't2', kind: 'review' }]);
});

test('each model gets a try and a repair, and a step may name its effort', async () => {
  const { box, plan, run, turnsOf } = queueProject({ t1: [[write(BROKEN)]] });
  await plan('- Add tax');
  expect((await run('--model', 'haiku,local/qwen:7b,claude:opus:high')).needsYou).toMatchObject([{ kind: 'check' }]);
  expect(turnsOf('t1').map((turn) => [flag(turn, 'model'), flag(turn, 'effort')].join(' ').trim())).toEqual(
    ['haiku', 'local/qwen:7b', 'opus high'].flatMap((step) => [step, step]),
  );
  for (const flags of [
    ['--model', 'a,,b'],
    ['--model', 'codex:a'],
    ['--client', 'claude,nobody'],
    ['--reserve', '100'],
  ])
    await expectFailure(box.oracle(['queue', 'run', ...flags, '--json']), 'invalid_argument');
});

test('a conversation whose cache has expired is resumed only if that is the cheaper', async () => {
  const turn = (tokens, minutesAgo) => [
    { spend: { input_tokens: 5, cache_creation_input_tokens: 7000, output_tokens: 10 }, minutesAgo: minutesAgo + 1 },
    { spend: { input_tokens: 5, cache_creation_input_tokens: tokens, output_tokens: 10 }, minutesAgo },
    write('// so far\n'),
    { say: 'I chose cents.\nQUESTION: Which rate?' },
  ];
  const { box, plan, run, turnsOf } = queueProject({
    t1: [turn(150_000, 30), []],
    t2: [turn(9000, 30), []],
    t3: [turn(150_000, 0), []],
  });
  await plan('- Large and cold\n- Small and cold\n- Large and warm');
  await run();
  for (const id of ['t1', 't2', 't3']) await box.ok(['task', 'answer', id, 'Five.']);
  await run('--no-evidence');
  expect(['t1', 't2', 't3'].map((id) => turnsOf(id)[1].resumed)).toEqual([
    undefined,
    turnsOf('t2')[0].session,
    turnsOf('t3')[0].session,
  ]);
  expect(turnsOf('t1')[1].prompt).toMatch(
    /^Do task t1[^]*> \+\/\/ so far[^]*> I chose cents.[^]*The user answers:\nFive./,
  );
  expect(await box.ok(['queue', 'log', 't1'])).toMatch(
    /cache has expired. To resume it writes 150,005 tokens, about \$0.56, and a new conversation 19,\d+ tokens, about \$0.07/,
  );
});
