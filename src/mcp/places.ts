import { LRUCache } from 'lru-cache';
import type { HookEvent } from '../clients/events';
import { Refusal } from '../core/base/errors';
import { realPathOf } from '../core/base/paths';
import type { Roots } from '../core/workspace/access';
import { rootsAt } from '../core/workspace/reach';

/** Where each of one connection's conversations is. Only their hooks tell of a move to another worktree. */
export class Places {
  private roots: Roots;
  private loading: Promise<void> | undefined;
  /** By subagent. The main conversation's is under the empty name. */
  private readonly folders = new LRUCache<string, string>({ max: 500 });

  constructor(
    private readonly startFolder: string,
    private readonly askForRoots: () => Promise<string[]>,
  ) {
    this.roots = [startFolder];
  }

  note({ type, agent, folder }: Pick<HookEvent, 'type' | 'agent' | 'folder'>): void {
    if (type === 'subagentStopped' && agent) this.folders.delete(agent);
    else if (folder) this.folders.set(agent, folder);
  }

  /** The folder of a subagent, or with none given, that of the main conversation. */
  folderOf(subagent = ''): string | undefined {
    return this.folders.get(subagent) ?? this.folders.get('');
  }

  /** For a call whose hook was lost. To guess could mean changing the wrong checkout. */
  assertAllInOnePlace(): void {
    if (new Set([...this.folders.values()].map((folder) => this.baseAt(folder))).size <= 1) return;
    throw new Refusal('unknown_place', 'It is not known which worktree this call comes from.', 'Make it again.');
  }

  /** Where relative paths start. It goes by the roots known so far, since a hook cannot wait for them. */
  baseAt(folder: string | undefined): string {
    return rootsAt(folder, this.roots)[0];
  }

  async rootsAt(folder: string | undefined): Promise<Roots> {
    await (this.loading ??= this.askForRoots().then((offered) => {
      const [first = this.startFolder, ...others] = offered.map(realPathOf);
      this.roots = [first, ...others];
    }));
    return rootsAt(folder, this.roots);
  }

  rootsChanged(): void {
    this.loading = undefined;
  }
}
