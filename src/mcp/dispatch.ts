import { renderLines } from '../core/base/actions';
import { asRefusal, describeError, Refusal } from '../core/base/errors';
import type { Reply } from '../core/base/reply';
import type { RoomNote } from '../core/bus/rooms/routing';
import { noteGlimpse } from '../core/cache/heldLines/glimpses';
import { tallyInjected } from '../core/usage/tally';
import { parseArguments } from './arguments';
import type { Endpoint } from './endpoint';
import { log } from './log';
import { hasSideEffects, isStructured, type Tool, type ToolCall } from './tool';

export interface ToolResult {
  content: ({ type: 'text'; text: string } | { type: 'image'; data: string; mimeType: string })[];
  structuredContent?: Record<string, unknown>;
  isError?: boolean;
}

/** Checks the arguments, runs the tool, and turns any failure into a result that says what to do next. */
export async function dispatch(
  tool: Tool,
  endpoint: Endpoint,
  call: Omit<ToolCall, 'addNotes'>,
  given: Record<string, unknown>,
): Promise<ToolResult> {
  const { reporter, collisions, outdated, presence, settings } = endpoint;
  const { origin } = call;
  const notes: string[] = [];
  const startedAt = performance.now();
  const result = ({ text, data, image, isError }: Reply): ToolResult => {
    const timing = `${tool.name} took ${(performance.now() - startedAt).toFixed(1)} ms`;
    log(timing, 'DEBUG');
    const glimpse = { request: JSON.stringify(given), reply: text };
    for (const conversation of tool.namesOnly ? [] : origin.candidates)
      noteGlimpse(conversation, glimpse, settings().encoding, (path) => !origin.conversation || origin.isSettled(path));
    const added = [...notes, ...collisions.newLapses(origin.subagent), outdated.takeNotice()]
      .filter(Boolean)
      .join('\n');
    if (added) reporter.count(() => tallyInjected(added));
    return {
      content: [
        ...(image ? [{ type: 'image' as const, ...image }] : []),
        ...[text, added, settings().outputMode === 'debug' && timing].flatMap((part) =>
          part ? [{ type: 'text' as const, text: part }] : [],
        ),
      ],
      isError,
      ...(isStructured(settings()) && { structuredContent: { ...data, ...(added && { notice: added }) } }),
    };
  };
  try {
    reporter.count({ [`calls.${tool.name}`]: 1 });
    presence.toolCalled();
    const { input, notes: ignored } = parseArguments(tool, given);
    notes.push(...ignored);
    if (origin.inPlanMode && hasSideEffects(tool)) {
      throw new Refusal(
        'plan_mode',
        `${tool.name} is not available in plan mode.`,
        'Call it once the plan is approved.',
      );
    }
    const reply = await tool.run(endpoint, { ...call, addNotes: (more) => notes.push(...more) }, input);
    const { roomNote, roomGuide }: RoomNote = reply.data;
    return result({ ...reply, text: [reply.text, roomGuide, roomNote].filter(Boolean).join('\n') });
  } catch (error) {
    if (!(error instanceof Refusal))
      log(`${tool.name} failed: ${error instanceof Error ? error.stack : String(error)}`, 'ERROR');
    const refusal = asRefusal(error);
    // Some clients show the model only the data.
    const suggestion = renderLines([refusal.suggestion, ...refusal.actions], 'model').trim();
    return result({ text: describeError(error, 'model'), data: { ...refusal.toJSON(), suggestion }, isError: true });
  }
}
