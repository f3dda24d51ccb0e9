// The hub words its advice for a terminal. In the editor, a sentence that names a command becomes the button for it.
// test/unit/editorWords.test.mjs fails for a message that names a command or a flag and has no rule here.
import type { Advice } from '../webview/contract';

interface ButtonRule {
  command: string;
  /** With none, the command gets the first group of `replaces`, such as a task's id. */
  argument?: unknown;
  replaces?: RegExp;
}

/** By their titles. */
export const BUTTONS: Record<string, ButtonRule> = {
  'Start Hub': { command: 'agentOracle.restartHub' },
  'Restart Hub': { command: 'agentOracle.restartHub', replaces: /oracle hub stop/ },
  'Run Doctor': { command: 'agentOracle.doctor', replaces: /oracle doctor/ },
  'Connect Claude Code': { command: 'agentOracle.connectClaude', replaces: /oracle setup-mcp(?! --client (?!claude))/ },
  'Connect It': { command: 'agentOracle.connectClient', replaces: /oracle setup-mcp --client (?!claude)(\S+)/ },
  'Show Cost': { command: 'agentOracle.showSavings', replaces: /oracle cost|: oracle tune/ },
  'Show Dead Letters': { command: 'agentOracle.inbox.focus', replaces: /oracle msg dead/ },
  'Show Tasks': { command: 'agentOracle.tasks.focus', replaces: /oracle swarm status/ },
  'Open Task': { command: 'agentOracle.openTask', replaces: /oracle task (?:get|close|diff) ((?:[\w-]+:)?t\d+)/ },
  'Start Agent': { command: 'agentOracle.startTask', replaces: /oracle task start (t\d+) \[/ },
  'Start a New Agent': { command: 'agentOracle.startNewAgent', replaces: /oracle task start (t\d+) \[?--fresh/ },
  'Put It Back': { command: 'agentOracle.restoreWorktree', replaces: /oracle task start (t\d+) --no-launch/ },
  'Reopen Task': { command: 'agentOracle.reopenTask', replaces: /oracle task update (t\d+) --status/ },
  Merge: { command: 'agentOracle.mergeTask', replaces: /To merge it: oracle task merge (t\d+)/ },
  'Remove Worktree': { command: 'agentOracle.mergeTask', replaces: /later: oracle task merge (t\d+)/ },
  'Clean Up': { command: 'agentOracle.cancelTask', replaces: /oracle task cancel (t\d+)/ },
  'Trust Workspace': { command: 'workbench.trust.manage', replaces: /Trust it first/ },
  'Resume Shortening': { command: 'agentOracle.resumeShortening', replaces: /oracle config set shortenResults/ },
  'Open Settings': {
    command: 'workbench.action.openSettings',
    argument: 'agentOracle',
    replaces: /oracle config (?:add|set) (?!shortenResults)/,
  },
  'Move It Aside': {
    command: 'agentOracle.connectClaude',
    argument: 'moveAside',
    replaces: /--force to have it moved/,
  },
  'Join a Room': { command: 'agentOracle.joinRoom', replaces: /oracle connect/ },
  'Leave a Room': { command: 'agentOracle.leaveRoom', replaces: /oracle team disconnect/ },
  'Show Rooms': { command: 'agentOracle.showRooms', replaces: /(?:[Rr]un|See):? oracle daemon/ },
  'Import Again': { command: 'agentOracle.importAgain', replaces: /oracle import --again/ },
  'Recover Workflows': { command: 'agentOracle.recoverWorkflows', replaces: /oracle swarm recover/ },
  'Delete Old Messages': { command: 'agentOracle.pruneMessages', replaces: /oracle msg prune/ },
};

/** For a sentence that says more than what to run, and so must stay. */
const REWORDINGS: [string | RegExp, string][] = [
  [/It needs our plugin: oracle setup-mcp.*/, 'It needs Claude Code to be connected.'],
  [/, as in: oracle config set.*/, '.'],
  ['The host issues one with: oracle team token', 'Ask its host for an invitation.'],
  ['the one that oracle daemon start printed', "its host's"],
  ['and --ca if it is self-signed', 'and paste that under the invitation if it is self-signed'],
  [', or only prepare the worktree, with --no-launch', ''],
  [', or choose another name with --branch', ''],
  ['Name another with --into.', 'Reopen it. It is then submitted for the branch that you are on.'],
  ['with another --depends-on', 'with other dependencies'],
  ['give one with --message', "change the task's title"],
  [/([Gg]ive (?:it|another)) with --setup/, '$1 in the "worktreeSetup" setting'],
  [/(To leave those commits out|If they are none, the user can go on): oracle task merge.*/g, ''],
  ['merge with --only-own-checks next time', 'choose Merge with Only Its Own Checks next time'],
  [' For all, run: oracle msg agents --all', ''],
  ['Pass --force to replace it.', 'Rename or remove that one first.'],
  ['Use --print and add it by hand.', 'Correct the file and try again.'],
  ['Choose another with --port.', 'Choose another.'],
];

export function asAdvice(words: string): Advice {
  const called = Object.entries(BUTTONS).filter(([, { replaces }]) => replaces?.test(words));
  const reworded = REWORDINGS.reduce((text, [from, to]) => text.replace(from, to), words);
  // A sentence may give the reason first, as in "Ask its host for a new one, and run oracle connect."
  const clauses = reworded.split(/(?<=[.?]\s|\n)|(?=, (?:and|or) (?:run|pass)\b)/);
  const kept = clauses.map((clause) =>
    called.some(([, { replaces }]) => replaces?.test(clause)) ? (clause.startsWith(',') ? '. ' : '') : clause,
  );
  return {
    text: kept.join('').trim(),
    buttons: called.map(([title, { replaces }]) => ({ title, target: replaces?.exec(words)?.[1] })),
  };
}
