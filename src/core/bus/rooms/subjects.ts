import type { StreamKind } from './transport';

// How a room is laid out in NATS. Members of every release rely on it.

export const streamOf = (room: string, kind: StreamKind): string => `${kind}_${room}`;

/** A dot would split a subject, and no name has a tilde. */
export const subjectOf = (room: string, kind: StreamKind, sender: string): string =>
  `room.${room}.${kind}.${sender.replaceAll('.', '~')}`;

export const senderOf = (subject: string): string => subject.slice(subject.lastIndexOf('.') + 1).replaceAll('~', '.');

/** The server repeats here each entry that it has stored, to whoever is listening at the time. */
export const newsOf = (room: string, kind: StreamKind | '*'): string => `news.${room}.${kind}`;

export const API_PREFIX = '$JS.API';

/** Where a member finds the one call of JetStream's API that it may make. */
export const READ_PREFIX = 'read';

export const readCallOf = (prefix: string, stream: string): string => `${prefix}.STREAM.MSG.GET.${stream}`;

export const STREAM_KINDS: StreamKind[] = ['log', 'presence'];
