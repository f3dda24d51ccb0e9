import { Emitter } from '../emitter';
import { RecordStore, type StoreOptions } from '../storage/recordStore';
import type { Sql } from '../storage/sql';
import { agentRules } from './agents';
import { messageRules } from './messageRules';
import { prepareBusTables } from './tables';

/** Every kind of record, and how it is applied. Records outlive releases: add kinds and optional fields, change none. */
const RULES = { ...agentRules, ...messageRules };

type BusRules = typeof RULES;

/** The durable half of the bus. Who is connected right now is the directory's business. */
export class Bus {
  /** Fires after each stored change, with the names whose mail it touched. */
  readonly changed = new Emitter<Set<string>>();
  readonly sql: Sql;
  readonly now: () => number;
  private readonly store: RecordStore<BusRules>;
  private touched = new Set<string>();

  constructor(options: Omit<StoreOptions<BusRules>, 'prepare' | 'rules'>) {
    this.store = new RecordStore({ ...options, prepare: prepareBusTables, rules: RULES });
    this.sql = this.store.sql;
    this.now = options.now;
    // Told by the database itself, so that no rule can forget to announce mail.
    this.sql.database.create_function('touch', (name: string) => void this.touched.add(name));
    this.sql.database.exec(`
      CREATE TEMP TRIGGER mail_added AFTER INSERT ON messages BEGIN SELECT touch(new.recipient); END;
      CREATE TEMP TRIGGER mail_changed AFTER UPDATE ON messages BEGIN SELECT touch(new.recipient); END;
      CREATE TEMP TRIGGER mail_removed AFTER DELETE ON messages BEGIN SELECT touch(old.recipient); END;
      CREATE TEMP TRIGGER mail_received AFTER INSERT ON receipts BEGIN SELECT touch(new.agent); END;`);
  }

  commit<Type extends keyof BusRules>(type: Type, change: Parameters<BusRules[Type]>[1], request?: string) {
    const touched = (this.touched = new Set());
    const result = this.store.commit(type, change, request);
    this.changed.fire(touched);
    return result;
  }

  warnings(): string[] {
    return this.store.warnings();
  }

  close(): void {
    this.store.close();
  }
}
