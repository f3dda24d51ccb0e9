import type { SqlJsStatic } from 'sql.js';
import { copyOfStore, RecordStore, type StoreOptions } from '../../storage/recordStore';
import type { Sql } from '../../storage/sql';
import type { StateFolder } from '../../storage/stateFolder';
import { earlierFiles } from './earlierFiles';
import { BOOK_RULES, prepareBooks, type Entry } from './rules';

type BookOptions = Pick<StoreOptions<typeof BOOK_RULES>, 'engine' | 'now' | 'assertOwner' | 'log'>;

const layoutOf = (state: StateFolder) => ({ folder: state.books, prepare: prepareBooks, rules: BOOK_RULES });

/** What agents have spent and saved, in a store like the bus's: what is acknowledged is on disk, and damage costs only itself. */
export class Books extends RecordStore<typeof BOOK_RULES> {
  constructor(state: StateFolder, options: BookOptions) {
    super({ ...options, ...layoutOf(state) });
    this.newDamage = this.newDamage.map((damage) => `In the record of spend and savings, ${damage}`);
    for (const { entries, damage } of earlierFiles(state, this.sql)) {
      this.enter(entries);
      if (damage) this.newDamage.push(damage);
    }
  }

  /** Stores all of them, or throws and stores none. A repeated `request` changes nothing. */
  enter(entries: Entry[], request?: string): void {
    if (entries.length > 0) this.commit('enter', entries, request);
  }
}

/** The books as they are now, with no need of the hub. Nothing is written. */
export function copyOfBooks(state: StateFolder, engine: SqlJsStatic): Sql {
  const sql = copyOfStore({ ...layoutOf(state), engine });
  for (const { entries } of earlierFiles(state, sql))
    BOOK_RULES.enter({ sql, at: Date.now(), newId: () => '' }, entries);
  return sql;
}
