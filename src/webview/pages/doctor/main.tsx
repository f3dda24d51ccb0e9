import { count } from '../../../core/base/text';
import { Button } from '../../components/Button';
import { Icon } from '../../components/Icon';
import { AdviceButtons } from '../../components/Notice';
import { mountPage } from '../../mountPage';
import type { DoctorPage } from './contract';
import './style.css';

const STATUSES = {
  ok: { icon: 'check', words: 'works' },
  warn: { icon: 'warning', words: 'needs a look' },
  fail: { icon: 'error', words: 'fails' },
};

mountPage<DoctorPage>(({ model: { checks }, call, hasProblem }) => {
  const faults = checks?.filter(({ status }) => status !== 'ok').length;
  const isBusy = !checks && !hasProblem;
  return (
    <main class="doctor page-part scrolls stack" aria-busy={isBusy}>
      <header class="row">
        <h1 class="grow">Doctor</h1>
        <Button icon="refresh" isDisabled={isBusy} onClick={() => void call('checkAgain')}>
          Check Again
        </Button>
      </header>
      <p role="status" class="muted">
        {isBusy && 'Trying out the hub, the server and the hooks…'}
        {checks && (faults ? `${count(faults, 'thing')} to put right.` : 'All is well.')}
      </p>
      <ul class="stack" aria-label="Checks">
        {checks?.map(({ check, status, detail, cure }) => (
          <li class={`row ${status}`} aria-label={`${check} ${STATUSES[status].words}`}>
            <Icon name={STATUSES[status].icon} />
            <div class="grow">
              <p>
                <span class="strong">{check}</span> {detail}
              </p>
              {cure.text && <p class="muted">{cure.text}</p>}
            </div>
            <AdviceButtons buttons={cure.buttons} />
          </li>
        ))}
      </ul>
    </main>
  );
});
