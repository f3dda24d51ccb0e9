// A turn that stops where its client's plan has no more room.
import { Refusal } from '../core/base/errors';
import type { PlanRoom } from '../core/queue/planRoom';
import { NO_ROOM, type WorkerEvent } from '../core/queue/worker';
import type { PlanReport } from '../core/usage/plans';
import type { With } from './descriptor';
import type { HeadlessTurn } from './jsonLines';

export interface PlanKeeper {
  room: PlanRoom;
  onReport: (report: PlanReport) => void;
}

/** Throws `NO_ROOM` if the plan refused it, or if it was stopped between two steps to keep the reserve. */
export async function takePlannedTurn(
  { headless, loggedPlan }: With<'headless'>,
  turn: Omit<HeadlessTurn, 'goesOn'>,
  { room, onReport }: PlanKeeper,
): Promise<string> {
  const stop = new AbortController();
  const abort = () => stop.abort();
  const running = new Set<string>();
  const state: { session?: string; stoppedBy?: string } = {};
  const note = (report: PlanReport) => {
    room.note(report, Date.now());
    onReport(report);
    if (report.limit && !report.isOverage) state.stoppedBy ??= room.pause(Date.now())?.why;
  };
  /** Until its turn has failed, a limit in its log may be that of the turn before. */
  const readLog = (hasFailed = false) => {
    const report = state.session && loggedPlan?.ofSession(turn.env, state.session);
    if (report) note(hasFailed ? report : { readings: report.readings });
  };
  const goesOn = () => {
    readLog();
    return (state.stoppedBy ??= room.pause(Date.now())?.why) === undefined;
  };
  function tell(event: WorkerEvent): void {
    turn.tell(event);
    if (event.type === 'session') state.session = event.id;
    if (event.type === 'plan') note(event.report);
    if (event.type === 'toolStarted') running.add(event.id);
    if (event.type !== 'toolEnded' || headless.pausesItself) return;
    running.delete(event.id);
    if (running.size === 0 && !goesOn()) abort();
  }

  turn.signal.addEventListener('abort', abort);
  try {
    if (turn.signal.aborted) abort();
    // A client that is stopped between two steps may end as if its work were done.
    const words = goesOn() ? await headless.takeTurn({ ...turn, signal: stop.signal, tell, goesOn }) : '';
    readLog();
    if (state.stoppedBy === undefined) {
      room.noteSuccess(Date.now());
      return words;
    }
  } catch (error) {
    readLog(!stop.signal.aborted);
    if (state.stoppedBy === undefined) throw error;
  } finally {
    turn.signal.removeEventListener('abort', abort);
  }
  throw new Refusal(NO_ROOM, `${state.stoppedBy}.`);
}
