// A message as it is stored.

export type Stage = 'sent' | 'delivered' | 'read' | 'dead' | 'broadcast';

export interface MessageRow {
  n: number;
  id: string;
  at: number;
  sender: string;
  recipient: string;
  content: string;
  reply_to?: string;
  thread: string;
  project?: string;
  stage: Stage;
}

/** Which of a reader's mail is meant. `undelivered` is for pushing, and leaves out the notices that are no longer true. */
export type Selection = 'undelivered' | 'unread' | 'all';
