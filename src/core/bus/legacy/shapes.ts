import * as z from 'zod';

// What the old product stored, read as leniently as it wrote it.

export const oldName = z.string().trim().min(1).toLowerCase();
export const oldTime = z.string().transform(Date.parse).refine(Number.isFinite, 'is not a date');
export const optionalText = z
  .string()
  .nullish()
  .transform((text) => text ?? undefined);
export const listOf = <Item extends z.ZodType>(item: Item) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

export const oldMessage = z.object({
  id: z.string().min(1),
  ts: oldTime,
  from: oldName,
  to: oldName,
  body: z.string(),
  readBy: listOf(oldName),
  subject: optionalText,
  replyTo: optionalText,
  taskId: optionalText,
  workflowId: optionalText,
  coordinationEventId: optionalText,
  deadLetteredAt: optionalText,
});

export const oldAgent = z.object({ name: oldName, role: optionalText, registeredAt: oldTime, lastSeen: oldTime });

export type OldMessage = z.output<typeof oldMessage>;
export type OldAgent = z.output<typeof oldAgent>;
