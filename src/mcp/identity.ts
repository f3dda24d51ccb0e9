import { findWorkplace } from '../core/project/worktree';
import type { Environment } from '../core/stateFolder';
import type { ClientOptions } from '../hub/client';
import type { HubEvent } from '../hub/protocol';

/** Who this agent is on the bus. It is kept here so that a new hub can be told. */
export class Identity {
  name: string | undefined;
  private names: string[] = [];
  private readonly sessions = new Set<string>();

  constructor(
    private readonly env: Environment,
    private readonly folder: () => string,
  ) {}

  readonly introduce: ClientOptions['introduce'] = () => ({
    role: 'agent',
    place: findWorkplace(this.folder()),
    chosenName: this.env.ORACLE_AGENT_NAME || undefined,
    sessions: [...this.sessions],
    names: this.name === undefined ? this.names : [...new Set([this.name, ...this.names])],
  });

  readonly onEvent = (event: HubEvent): void => {
    if (event.type === 'identity') ({ name: this.name, names: this.names } = event);
  };
}
