import { action } from '../base/actions';
import { Emitter } from '../base/emitter';
import { Refusal } from '../base/errors';
import { formatBytes } from '../base/text';
import { RecordStore, type StoreOptions } from '../storage/recordStore';
import type { Draft } from './messages/messageRules';
import { HUMAN, POSTMASTER } from './names';
import { assertPermitted } from './recordVersions';
import { logRules } from './rooms/logRules';
import { outboxRules } from './rooms/outbox';
import { writerRules } from './rooms/writers';
import { RULES } from './rules';
import { prepareBusTables } from './tables';

const BUS_RULES = { ...RULES, ...logRules, ...outboxRules, ...writerRules };

type BusRules = typeof BUS_RULES;

export type BusOptions = Omit<StoreOptions<BusRules>, 'prepare' | 'rules' | 'assertPermitted'> & { maxBytes?: number };

/** The database is in memory, and a dump must stay well under the 2 GiB that Node reads at once. */
const MAX_BYTES = 2 ** 30;
/** Past the limit, mail can still be read and acknowledged, and tasks finished. */
const GROWING: (keyof BusRules)[] = ['send', 'queue', 'createTask', 'createWorkflow', 'importMessages', 'follow'];

/** What one stored change affected. */
export interface Touched {
  /** Those whose mail or tasks changed. */
  names: Set<string>;
  claims: boolean;
  tasks: boolean;
}

const nothingTouched = (): Touched => ({ names: new Set(), claims: false, tasks: false });

/** The durable half of the bus, or the copy of a room. Who is connected right now is the registry's business. */
export class Bus extends RecordStore<BusRules> {
  readonly changed = new Emitter<Touched>();
  /** With a task's id, while the change is being made. A listener must only take note. */
  readonly taskChanging = new Emitter<string>();
  private readonly maxBytes: number;
  private touched = nothingTouched();

  constructor(options: BusOptions) {
    super({ ...options, prepare: prepareBusTables, rules: BUS_RULES, assertPermitted });
    this.maxBytes = options.maxBytes ?? MAX_BYTES;
    // Told by the database itself, so that no rule can forget to announce mail.
    const watch = (table: string, column: string, onValue: (value: string) => void) => {
      const name = `touch_${table}_${column}`;
      this.sql.database.create_function(name, (value: string | null) => {
        if (value !== null) onValue(value);
      });
      for (const [event, rows] of Object.entries({ INSERT: ['new'], UPDATE: ['old', 'new'], DELETE: ['old'] })) {
        const action = `SELECT ${rows.map((row) => `${name}(${row}.${column})`).join(', ')}`;
        this.sql.database.exec(`CREATE TEMP TRIGGER ${name}_${event} AFTER ${event} ON ${table} BEGIN ${action}; END`);
      }
    };
    const touchName = (name: string) => void this.touched.names.add(name);
    watch('messages', 'recipient', touchName);
    watch('receipts', 'agent', touchName);
    watch('tasks', 'assignee', touchName);
    watch('tasks', 'created_by', touchName);
    watch('tasks', 'id', (id) => {
      this.touched.tasks = true;
      this.taskChanging.fire(id);
    });
    watch('claims', 'agent', () => (this.touched.claims = true));
  }

  override commit<Type extends keyof BusRules>(type: Type, change: Parameters<BusRules[Type]>[1], request?: string) {
    if (GROWING.includes(type)) this.assertNotFull();
    const touched = (this.touched = nothingTouched());
    const result = super.commit(type, change, request);
    this.changed.fire(touched);
    return result;
  }

  /** Sends one of the bus's own notices to the person's inbox. */
  tellPerson(notice: Omit<Draft, 'from' | 'to'>, request?: string): void {
    this.commit('send', { from: POSTMASTER, to: HUMAN, ...notice }, request);
  }

  /** Tells the person, who may never look at a log. */
  reportNewDamage(elsewhere: string[] = []): void {
    const body = [...this.newDamage, ...elsewhere].join('\n');
    const notice = { code: 'damaged', subject: 'Stored data was damaged', body };
    if (body) super.commit('send', { from: POSTMASTER, to: HUMAN, ...notice });
  }

  private assertNotFull(): void {
    if (this.sql.usedBytes() < this.maxBytes) return;
    const message = `Nothing was stored: the bus is at its limit of ${formatBytes(this.maxBytes)}.`;
    throw new Refusal('bus_full', message, action('pruneMessages'), action('pruneTasks'));
  }
}
