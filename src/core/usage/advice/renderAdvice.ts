import { renderLines } from '../../base/actions';
import { groupBy } from '../../base/groupBy';
import { count } from '../../base/text';
import type { SettingEdit } from '../../settings/reversibleEdits';
import { formatUsd } from '../prices';
import { SUBSCRIPTION_NOTE } from '../renderCost';
import { localDay } from '../tally';
import { WEEK_SHARE_NOTE } from '../weekShare';
import type { AdviceReport, Saving } from './advise';
import type { Undone } from './appliedChanges';
import { MIN_REQUESTS, type Withheld } from './changes';
import type { Observation } from './observe';
import type { QueueAdvice } from './queueStart';
import { describePercents, describeSaving, type Range } from './ranges';
import { renderQueueAdvice, renderReview } from './renderFindings';
import type { Review } from './review';

export const NO_PROOF_NOTE = 'That is an observation and no proof, since the work differed too.';

/** All that `oracle tune` has to say. */
export interface TuneReport extends AdviceReport {
  observations: Observation[];
  reviews: Review[];
  queue?: QueueAdvice;
}

export function renderAdvice(report: TuneReport, estimates: string[], sessionNames: Map<string, string>): string {
  const { usd, requests, advice, together, withheld, notes, observations, reviews, queue } = report;
  const ofWeek = ({ estimatedWeekPercent: share }: Saving) =>
    share ? `, or an estimated ${describePercents(share, 100)} of your plan each week` : '';
  const saving = (range: Range) => describeSaving(range, usd);
  const history = `This history cost ${formatUsd(usd)}, for ${count(requests, 'request')}.`;
  const isTooLittle = requests < MIN_REQUESTS;
  const applied = observations.map((each) => `Applied ${each.ids.join(', ')} ${describeObservation(each)}`);
  const paragraphs = [
    [`${history} ${verdictOn(report)}`, ...describeBaseline(report)],
    ...advice.map(({ id, title, restsOn, alternatives, givesUp, actions = [], edits, ...own }) => [
      `${id}: ${title}`,
      `  Saves     ${saving(own.savedUsd)}${ofWeek(own)}`,
      ...(restsOn ? [`  Caution   ${describeBasis(restsOn, sessionNames)}`] : []),
      ...alternatives.map((other) => `  Or        ${other.title}: ${saving(other.savedUsd)}`),
      `  Gives up  ${givesUp}`,
      ...actions.map((each) => `            ${renderLines([each])}`),
      ...describeEdits(edits).map((line, index) => `  ${index ? '    ' : 'Edit'}      ${line}`),
    ]),
    [
      ...(advice.length > 1 ? [`Together, since they overlap: ${saving(together.savedUsd)}${ofWeek(together)}`] : []),
      ...(advice.length > 1 && together.restsOn ? [describeBasis(together.restsOn, sessionNames)] : []),
      ...(advice.length > 0 ? [`To apply: oracle tune --apply ${advice.map(({ id }) => id).join(' ')}`] : []),
    ],
    [...(isTooLittle ? [] : withheld.map(describeWithheld)), ...notes],
    queue ? renderQueueAdvice(queue) : [],
    ...reviews.map(renderReview),
    observations.length > 0 ? [...applied, `${NO_PROOF_NOTE} To take changes back: oracle tune --undo`] : [],
    requests > 0
      ? [...estimates, ...(advice[0]?.estimatedWeekPercent ? [WEEK_SHARE_NOTE] : []), SUBSCRIPTION_NOTE]
      : [],
  ];
  return paragraphs.flatMap((lines) => (lines.length > 0 ? [lines.join('\n')] : [])).join('\n\n');
}

export function verdictOn({ requests, advice }: AdviceReport): string {
  if (requests < MIN_REQUESTS)
    return `That is too little to judge by, so there is nothing to change. It takes ${MIN_REQUESTS}.`;
  return advice.length === 0
    ? 'There is nothing to change.'
    : 'The savings below are modelled on it, and not measured.';
}

export const describeBaseline = ({ usd, advice, alreadySavedUsd }: AdviceReport): string[] =>
  advice.length > 0 && alreadySavedUsd.low >= usd / 100
    ? [
        `Today's client, as you have set it, would already save ${describeSaving(alreadySavedUsd, usd)}. The advice is on top of that.`,
      ]
    : [];

export function describeBasis(
  { session, billShare, without }: NonNullable<Saving['restsOn']>,
  names?: Map<string, string>,
): string {
  if (without.usd < 0.005) return 'That rests on a single session.';
  const name = names?.get(session);
  const which = `${name ? JSON.stringify(name) : session.slice(0, 8)}, which is ${Math.round(100 * billShare)}% of the bill`;
  return `That rests on one session, ${which}. Without it: ${describeSaving(without.savedUsd, without.usd)}.`;
}

export const describeWithheld = ({ id, reason }: Withheld): string => `Not advised: ${id}. ${reason}`;

export const renderUndone = (undone: Undone[]): string =>
  undone
    .flatMap(({ id, restored, left }) => [
      ...(restored.length > 0
        ? [`Undid ${id}, whose edit was:`, ...describeEdits(restored).map((line) => `  ${line}`)]
        : []),
      ...left.map(({ file, path }) => `${path.join('.')} in ${file} has changed since ${id}, and is left as it is.`),
    ])
    .join('\n') || 'There is nothing to undo.';

/** Each file, and under it a line for each list that is added to, or for the keys of one object that get one value. */
export function describeEdits(edits: SettingEdit[]): string[] {
  const kindOf = ({ action, path, value }: SettingEdit) =>
    JSON.stringify(action === 'add' ? path : [path.slice(0, -1), value]);
  const describe = (alike: [SettingEdit, ...SettingEdit[]]) => {
    const { action, path, value } = alike[0];
    if (action === 'add')
      return `add ${alike.map((edit) => JSON.stringify(edit.value)).join(', ')} to ${path.join('.')}`;
    const keys = alike.map((edit) => JSON.stringify(edit.path.at(-1))).join(', ');
    return `set ${keys} to ${JSON.stringify(value)}${path.length > 1 ? ` in ${path.slice(0, -1).join('.')}` : ''}`;
  };
  return [...groupBy(edits, ({ file }) => file)].flatMap(([file, own]) => [
    file,
    ...[...groupBy(own, kindOf).values()].map((alike) => `  ${describe(alike)}`),
  ]);
}

export function describeObservation({ appliedAt, before, after }: Observation): string {
  const side = ({ requests, usdPerRequest }: Observation['before'], when: string) =>
    usdPerRequest === undefined
      ? `no requests ${when}`
      : `$${usdPerRequest.toFixed(3)} per request ${when} (${count(requests, 'request')})`;
  return `on ${localDay(new Date(appliedAt))}: ${side(before, 'before')}, and ${side(after, 'after')}.`;
}
