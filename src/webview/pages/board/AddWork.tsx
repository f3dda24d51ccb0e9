import { useEffect, useState } from 'preact/hooks';
import { Field } from '../../components/Field';
import { Form } from '../../components/Form';
import { Notice } from '../../components/Notice';
import { TextField } from '../../components/TextField';
import type { PlanPreview } from './contract';
import type { BoardProps } from './props';

const TYPING_MS = 250;
const MAX_PREVIEWED = 50;
const EXAMPLE = '- Add tax\n- Show tax on the receipt (after Add tax)';

export function AddWork({ page, startsOpen }: BoardProps & { startsOpen: boolean }) {
  const { plan = '' } = page.draft ?? {};
  const [isOpen, setOpen] = useState(startsOpen || plan !== '');
  const [preview, setPreview] = useState<PlanPreview | string>();
  const [issues, setIssues] = useState('');
  const [outcome, setOutcome] = useState<string>();
  useEffect(() => {
    let isLatest = true;
    const show = (found?: PlanPreview | string) => isLatest && setPreview(found);
    const look = () =>
      plan.trim() ? page.call('preview', plan).then(show, (error: unknown) => show((error as Error).message)) : show();
    const timer = setTimeout(() => void look(), TYPING_MS);
    return () => {
      isLatest = false;
      clearTimeout(timer);
    };
  }, [plan]);
  const create = async () => {
    setOutcome(await page.call('create', plan));
    page.setDraft({ ...page.draft, plan: undefined });
  };
  const bringIn = async () => {
    setOutcome(await page.call('importIssues', issues));
    setIssues('');
  };

  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary class="strong">Add work</summary>
      <div class="stack add">
        {outcome && <Notice text={outcome} />}
        <Form action="Create Tasks" progress="Creating…" onSubmit={create}>
          <Field
            label="A plan"
            hint="Markdown. Each item of a list, or each heading with text beneath it, is a task."
            error={typeof preview === 'string' ? preview : undefined}
          >
            {(attributes) => (
              <textarea
                {...attributes}
                value={plan}
                placeholder={EXAMPLE}
                onInput={({ currentTarget }) => page.setDraft({ ...page.draft, plan: currentTarget.value })}
              />
            )}
          </Field>
          {typeof preview === 'object' && <Preview {...preview} />}
        </Form>
        <Form action="Import Issues" progress="Importing…" onSubmit={bringIn}>
          <TextField
            label="Issues on GitHub"
            hint="Their numbers, such as 12 15, or a label."
            value={issues}
            onInput={setIssues}
          />
        </Form>
      </div>
    </details>
  );
}

const Preview = ({ tasks, notes }: PlanPreview) => (
  <ul class="card rows" aria-label="The tasks that it would make">
    {tasks.slice(0, MAX_PREVIEWED).map(({ title, id, after, checks }) => {
      const facts = [
        after.length > 0 && `after ${after.join(', ')}`,
        checks.length > 0 ? `checked by ${checks.join(', ')}` : 'no check',
      ];
      return (
        <li key={title}>
          {title} <span class="muted">{id ? `is there already, as ${id}` : facts.filter(Boolean).join(' · ')}</span>
        </li>
      );
    })}
    {[...(tasks.length > MAX_PREVIEWED ? [`and ${tasks.length - MAX_PREVIEWED} more`] : []), ...notes].map((note) => (
      <li key={note} class="muted">
        {note}
      </li>
    ))}
  </ul>
);
