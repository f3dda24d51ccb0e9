// Which clients and models a run uses, from its flags.
import { clientsWith, namesOf } from '../../clients/clients';
import { Refusal } from '../../core/base/errors';
import type { WorkContext } from '../../core/work/context';
import { clientFor, type Choice } from './crew';

/** A model's own name may have a colon too. */
const EFFORT = /:(minimal|low|medium|high|xhigh|max)$/;

export interface ChoiceFlags {
  client?: string;
  model?: string;
  reviewBy?: string;
  sandbox?: boolean;
  lean?: boolean;
  land?: string;
}

export interface Choices {
  /** For each client in the order of preference, the models that it steps up through. */
  workers: [Choice, ...Choice[]][];
  reviewer?: Choice;
}

/** `[CLIENT:]MODEL[:EFFORT]`. */
function parseStep(given: string) {
  const [first = '', ...rest] = given.replace(EFFORT, '').split(':');
  const isClient = namesOf(clientsWith('headless')).includes(first);
  const model = (isClient ? rest : [first, ...rest]).join(':');
  return { name: isClient ? first : undefined, model: model || undefined, effort: EFFORT.exec(given)?.[1] };
}

function listIn(flag: string, given: string | undefined): string[] {
  const items = given?.split(',').map((item) => item.trim()) ?? [];
  if (items.includes('')) throw new Refusal('invalid_argument', `${flag} ${JSON.stringify(given)} has an empty name.`);
  return items;
}

function assertTakesEffort(choice: Choice): Choice {
  if (!choice.effort || choice.client.headless.takesEffort) return choice;
  throw new Refusal('invalid_argument', `${choice.client.title} cannot be given an effort.`);
}

/** A model that names no client is the first one's, and so are `args`. */
export async function choicesOf(context: WorkContext, flags: ChoiceFlags, args: string[]): Promise<Choices> {
  const { sandbox: isSandboxed, lean: isLean, land, reviewBy } = flags;
  const [firstName, ...otherNames] = listIn('--client', flags.client);
  const first = await clientFor(context, firstName, isSandboxed);
  const clients = new Map([[first.name, first]]);
  for (const name of otherNames)
    await clientFor(context, name, isSandboxed).then((each) => clients.set(each.name, each));
  const steps = listIn('--model', flags.model).map(parseStep);
  const clientOf = (given: string | undefined) => {
    const found = given ? [...clients.values()].find(({ name, alias }) => [name, alias].includes(given)) : first;
    if (found) return found;
    throw new Refusal('invalid_argument', `--model names ${given ?? ''}, which --client does not.`);
  };

  const workers = [...clients.values()].map((client): Choices['workers'][number] => {
    const common = { client, isSandboxed, isLean, args: client === first ? args : [] };
    const [start = common, ...rest] = steps
      .filter(({ name }) => clientOf(name) === client)
      .map(({ model, effort }) => assertTakesEffort({ ...common, model, effort }));
    return [start, ...rest];
  });
  if (reviewBy === undefined) return { workers, reviewer: land === 'agent' ? { client: first, isLean } : undefined };
  const { name = reviewBy, ...chosen } = parseStep(reviewBy);
  return { workers, reviewer: assertTakesEffort({ client: await clientFor(context, name), ...chosen, isLean }) };
}

export function describeChoices([start, ...rest]: [Choice, ...Choice[]]): string {
  const models = [start, ...rest].map(({ model, effort }) =>
    [model ?? 'its own model', effort].filter(Boolean).join(':'),
  );
  return `${start.client.title}${rest.length > 0 || (start.model ?? start.effort) ? ` (${models.join(', then ')})` : ''}`;
}
