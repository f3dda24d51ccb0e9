import { isRuntimeNewer } from '../clients/runtime';
import { Emitter } from '../core/base/emitter';
import { asRefusal, describeError } from '../core/base/errors';
import type { HubClient } from '../hub/client';

/** What this process does once an update has left it behind, and the hub refuses it. Its hooks and reads go on. */
export class Outdated {
  /** The client would start the newer release in its place, if it ended. */
  readonly isReplaceable = new Emitter();
  private notice: string | undefined;
  private isSaid = false;

  constructor(hub: HubClient, isRestarted: () => boolean) {
    hub.disconnected.on((error) => {
      if (asRefusal(error).code !== 'outdated') return;
      if (isRestarted() && isRuntimeNewer(__dirname)) this.isReplaceable.fire();
      else this.notice = `${describeError(error)} Until then it has no mail or tasks. Tell the user.`;
    });
  }

  /** Gives it once. */
  takeNotice(): string | undefined {
    if (this.isSaid || !this.notice) return undefined;
    this.isSaid = true;
    return this.notice;
  }
}
