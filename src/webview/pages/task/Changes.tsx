import { useState } from 'preact/hooks';
import { Button } from '../../components/Button';
import { Notice } from '../../components/Notice';
import { useAction } from '../../useAction';
import type { TaskProps } from './props';

const FIRST_FILES = 12;

export function Changes({ page, task: { id, change } }: TaskProps) {
  const { run, problem } = useAction();
  const [showsAll, setShowsAll] = useState(false);
  if (!change) return null;
  const { summary, findings, files } = change;
  return (
    <section class="stack">
      <h2>
        Changes <span class="muted">{summary}</span>
      </h2>
      {findings.map((finding) => (
        <p key={finding} class="muted">
          {finding}
        </p>
      ))}
      {files.length > 0 && (
        <ul class="list card">
          {(showsAll ? files : files.slice(0, FIRST_FILES)).map(({ path, oldPath, status, lines }) => (
            <li key={path}>
              <button type="button" class="entry" onClick={() => run(() => page.call('openFile', { id, path }))}>
                <span class={`file-status ${status}`}>{status}</span>
                <span class="grow">{oldPath ? `${oldPath} → ${path}` : path}</span>
                <span class="muted">{lines}</span>
              </button>
            </li>
          ))}
        </ul>
      )}
      {!showsAll && files.length > FIRST_FILES && (
        <div class="row">
          <Button onClick={() => setShowsAll(true)}>Show All {files.length} Files</Button>
        </div>
      )}
      {problem && <Notice kind="error" {...problem} />}
    </section>
  );
}
