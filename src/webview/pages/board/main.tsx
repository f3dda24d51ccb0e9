import { Button } from '../../components/Button';
import { EmptyState } from '../../components/EmptyState';
import { mountPage } from '../../mountPage';
import { useAction } from '../../useAction';
import { Notice } from '../../components/Notice';
import { AddWork } from './AddWork';
import type { BoardPage, Card } from './contract';
import { Needs } from './Needs';
import type { BoardProps } from './props';
import { QueueBar } from './QueueBar';
import { Section, TaskName } from './Section';
import { dollars } from '../../format';
import './style.css';

mountPage<BoardPage>((page) => {
  const { board } = page.model;
  if (!board)
    return (
      <EmptyState icon="checklist" title="No folder is open">
        <p>Open a git repository to hand its backlog to your agents.</p>
      </EmptyState>
    );
  const { running, waiting, landed, needs } = board;
  const props = { page, board };
  return (
    <main class="board page-part scrolls stack">
      <QueueBar {...props} />
      <Needs {...props} />
      <Section
        title="Running"
        items={running}
        row={(card) => <Row key={card.id} {...props} card={card} isLive={card.isQueued} />}
      />
      <Section title="Waiting" items={waiting} row={(card) => <Row key={card.id} {...props} card={card} />} />
      <Section
        title="Landed in the last day"
        items={landed}
        row={(card) => <Row key={card.id} {...props} card={card} />}
      />
      <AddWork {...props} startsOpen={needs.length + running.length + waiting.length === 0} />
    </main>
  );
});

function Row({ page, card: { id, title, facts, spentUsd }, isLive }: BoardProps & { card: Card; isLive?: boolean }) {
  const { run, isBusy, problem } = useAction();
  return (
    <li class="stack" aria-label={`${id} ${title}`}>
      <div class="row">
        <div class="grow what">
          <TaskName page={page} id={id} title={title} />
          <p class="muted one-line" title={facts}>
            {facts}
          </p>
        </div>
        {spentUsd > 0 && <span class="muted">{dollars(spentUsd)}</span>}
        {isLive && (
          <>
            <Button onClick={() => run(() => page.call('showLog', id))}>Log</Button>
            <Button isDisabled={isBusy} onClick={() => run(() => page.call('takeOver', id))}>
              Take Over
            </Button>
          </>
        )}
      </div>
      {problem && <Notice kind="error" {...problem} />}
    </li>
  );
}
