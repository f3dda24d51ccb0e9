import { DeliveryTracker } from '../../src/core/cache/heldLines/deliveryTracker';
import { parseFileCall, parseFileEvent } from '../../src/clients/claude/toolResults';
import { Conversation } from '../../src/core/cache/heldLines/conversation';
import { editCall, readCall, render, writeCall } from './clientTools.mjs';

/** One conversation and one file, with a clock that moves only when told to. */
export class HeldSession {
  minutes = 0;
  mode = 'shorten';
  thread = new DeliveryTracker(
    new Conversation(
      () => this.minutes * 60_000,
      () => 60 * 60_000,
    ),
  );
  #calls = 0;

  constructor(lines, path = '/p/a.ts') {
    this.lines = [...lines];
    this.path = path;
  }

  get text() {
    return this.lines.join('\n');
  }

  /** Runs a tool up to its PostToolUse hook. */
  start({ tool, input, response }) {
    const id = `call${++this.#calls}`;
    const event = parseFileEvent(tool, input, response, '/p');
    const plan = this.thread.toolFinished(id, event, this.mode);
    const shown = plan.kind === 'shortened' ? event.respond(plan.excerpt) : response;
    return { id, tool, input, text: shown.file ? render(shown.file) : 'ok' };
  }

  deliver = (...calls) =>
    this.thread.batchDelivered(
      calls.map((call) => ({ ...call, path: parseFileCall(call.tool, call.input, '/p')?.path })),
    );

  play(call) {
    const started = this.start(call);
    this.deliver(started);
    return started.text;
  }

  readCall = (range) => readCall(this.path, this.text, range);
  read = (range) => this.play(this.readCall(range));
  full = (range) => render(this.readCall(range).response.file);

  edit(oldText, newText, more) {
    const call = editCall(this.path, this.text, oldText, newText, more);
    this.lines = this.text.replaceAll(oldText, () => newText).split('\n');
    this.play(call);
  }

  write(lines) {
    this.lines = [...lines];
    this.play(writeCall(this.path, this.text));
  }
}
