export type Topic = 'changes' | 'diff' | 'readiness' | 'tests' | 'stack' | 'code' | 'other';

const words = (list: string) => new RegExp(`\\b(${list.replaceAll(' ', '|')})\\b`, 'i');

const OUTCOME = words('passing failing pass passes passed fail fails failed green coverage');
const CODE = words(
  'find where how what explain imports? functions? class(es)? methods? modules? handlers? auth database connection config logic',
);

const LOCATING = words('where find locate explain');

/** The first that fits decides. A question about where or how is about code, whatever else it mentions. */
const ROUTES: [Topic, (question: string) => boolean][] = [
  [
    'tests',
    (question) =>
      /^\W*(are|is|do|does|did|have|has|which)\b/i.test(question) &&
      words('tests? specs? suite').test(question) &&
      words('pass(ing|es|ed)? fail(ing|s|ed)? green red broken').test(question) &&
      !LOCATING.test(question),
  ],
  [
    'diff',
    (question) =>
      /^\W*(git )?diff\W*$|\b(show|see|give|print|what is|what's)( (me|us|the|my|our|git|current|full))* (diff|patch)(( please| so far)?\W*$| (of|for) )/i.test(
        question,
      ),
  ],
  ['readiness', (question) => /\bready to (push|merge|ship)\b/i.test(question) && !LOCATING.test(question)],
  [
    'code',
    (question) =>
      words('where find locate explain functions? modules? class(es)? methods? handlers?').test(question) ||
      (/\bhow (do|does|is|are|to|can)\b/i.test(question) && !/\b(tests|ci|we)\b/i.test(question)),
  ],
  ['tests', (question) => words('tests?').test(question) && words('status').test(question)],
  [
    'changes',
    (question) =>
      words('changed changes modified dirty status uncommitted').test(question) && !words('ready').test(question),
  ],
  ['readiness', (question) => words('ready push merge ci ship').test(question)],
  [
    'tests',
    (question) =>
      OUTCOME.test(question) ||
      (words('tests? pytest specs?').test(question) &&
        !words('helpers? functions? files? fixtures? class').test(question)),
  ],
  [
    'stack',
    (question) =>
      words('structure stack overview tech').test(question) ||
      /\bwhat( is|'s) this( (project|repo\w*))?\W*$/i.test(question),
  ],
  ['code', (question) => CODE.test(question)],
];

export const topicOf = (question: string): Topic => ROUTES.find(([, fits]) => fits(question))?.[0] ?? 'other';

/** "Did lint pass?" and "is anything failing?" are not. */
export const isOnlyAboutTests = (question: string): boolean =>
  words('tests? specs? suite pytest coverage').test(question) &&
  !words('lint\\w* build type-?check checks').test(question);

const FILLER = new RegExp(
  words(
    'a an the this that these those is are was were be do does did can could i we you me my our it its in on of to for from with and or about please find locate show where how what which who why when explain defined handled implemented works? used code s',
  ).source,
  'gi',
);

export const keywordsOf = (question: string): string =>
  question
    .replace(FILLER, ' ')
    .replace(/[?!'\s]+/g, ' ')
    .trim();
