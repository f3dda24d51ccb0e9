import { useState } from 'preact/hooks';
import { Button } from '../../components/Button';
import { Field } from '../../components/Field';
import { Notice } from '../../components/Notice';
import { PlanBars } from '../../components/PlanBars';
import { TextField } from '../../components/TextField';
import { dollars, timeOf } from '../../format';
import { useAction } from '../../useAction';
import type { RunOptions } from './contract';
import type { BoardProps } from './props';

const LANDINGS: [RunOptions['land'], string][] = [
  ['review', 'Once I approve it'],
  ['checks', 'Once its checks pass'],
  ['agent', 'Once its checks pass and a second agent approves'],
];

export function QueueBar({ page, board }: BoardProps) {
  const { queue, projects, project, plans, reserve, todayUsd, clients } = board;
  const [changed, setChanged] = useState<Partial<RunOptions>>({});
  const options = { ...board.options, ...changed };
  const { run, isBusy, problem } = useAction();
  const text = (name: 'model' | 'parallel' | 'reserve' | 'budget' | 'until', label: string, hint: string) => (
    <TextField
      label={label}
      hint={hint}
      value={options[name]}
      onInput={(value) => setChanged({ ...changed, [name]: value })}
    />
  );
  const select = (name: 'client' | 'land' | 'reviewBy', label: string, choices: [string, string][]) => (
    <Select
      label={label}
      value={options[name]}
      choices={choices}
      onChange={(value) => setChanged({ ...changed, [name]: value })}
    />
  );
  const named = clients.map(({ name, title }): [string, string] => [name, title]);
  const pairs = clients.flatMap((first) =>
    clients.flatMap((second): [string, string][] =>
      first === second
        ? []
        : [[`${first.name},${second.name}`, `${first.title}, or ${second.title} when its plan is full`]],
    ),
  );

  return (
    <header class="stack">
      <div class="row">
        <h1 class="grow what">Board {projects.length === 1 && <span class="muted">{projects[0]?.name}</span>}</h1>
        {todayUsd !== undefined && (
          <Button kind="quiet" icon="graph" onClick={() => run(() => page.call('showCost'))}>
            {dollars(todayUsd)} today
          </Button>
        )}
        <Button
          kind={queue ? 'secondary' : 'primary'}
          icon={queue ? undefined : 'play'}
          isDisabled={isBusy}
          onClick={() => run(() => (queue ? page.call('stop') : page.call('start', options)))}
        >
          {queue ? 'Stop Queue' : 'Start Queue'}
        </Button>
      </div>
      {projects.length > 1 && (
        <Select
          label="Repository"
          value={project}
          choices={projects.map(({ path, name }) => [path, name])}
          onChange={(path) => page.go({ project: path })}
        />
      )}
      <p class={`queue ${queue ? 'running' : 'muted'}`} role="status">
        {queue
          ? `The queue is running since ${timeOf(queue.since)}, and has spent ${dollars(queue.spentUsd)}. ${queue.words}`
          : 'The queue is not running. Once started it goes on by itself, also with this window closed.'}
      </p>
      {problem && <Notice kind="error" {...problem} />}
      {!queue && (
        <details>
          <summary>How it runs</summary>
          <div class="options">
            {select('client', 'Who does the work', [['', 'The client that is connected'], ...named, ...pairs])}
            {text('model', 'Models', 'Such as sonnet,opus: the next takes over when one fails.')}
            {select('land', 'When a task lands', LANDINGS)}
            {select('reviewBy', 'A second agent that reviews', [
              ['', options.land === 'agent' ? 'The same client' : 'None'],
              ...named,
            ])}
            <Select
              label="Where it lands"
              value={String(options.pr)}
              choices={[
                ['false', 'Merged into my branch'],
                ['true', 'Pushed, for a pull request'],
              ]}
              onChange={(value) => setChanged({ ...changed, pr: value === 'true' })}
            />
            {text('parallel', 'Agents at once', '')}
            {text('reserve', 'Percent of my plan to leave me', 'Of each window, if you have a subscription.')}
            {text('budget', 'Dollars for the whole run', 'Empty for no limit.')}
            {text('until', 'Stop at', 'Such as 07:00 or 8h. Empty to go on.')}
          </div>
        </details>
      )}
      <PlanBars plans={plans} reserve={reserve} />
    </header>
  );
}

interface SelectProps {
  label: string;
  value: string;
  choices: [value: string, words: string][];
  onChange: (value: string) => void;
}

const Select = ({ label, value, choices, onChange }: SelectProps) => (
  <Field label={label}>
    {(attributes) => (
      <select {...attributes} value={value} onChange={({ currentTarget }) => onChange(currentTarget.value)}>
        {choices.map(([choice, words]) => (
          <option key={choice} value={choice}>
            {words}
          </option>
        ))}
      </select>
    )}
  </Field>
);
