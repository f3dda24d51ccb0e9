import { abbreviate, oneLine } from '../../core/base/text';
import type { SearchPage } from '../../webview/pages/search/contract';
import { adviceOf } from '../buttons';
import { displayName } from '../text';
import { conversationPage } from './conversation';
import { definePage } from './page';

const HITS_PER_PAGE = 50;
const EXCERPT = { before: 60, length: 240 };

/** What is in double quotes is one word. */
const splitQuery = (query: string) =>
  [...query.matchAll(/"([^"]+)"|[^\s"]+/g)].map(([word, phrase]) => phrase ?? word).filter((word) => word.trim());

function excerptOf(body: string, words: string[]): string {
  const text = oneLine(body);
  const lowerCase = text.toLowerCase();
  const found = words.map((word) => lowerCase.indexOf(word.toLowerCase())).find((at) => at >= 0) ?? 0;
  const start = Math.max(0, found - EXCERPT.before);
  return (start > 0 ? '…' : '') + abbreviate(text.slice(start), EXCERPT.length);
}

export const searchPage = definePage<SearchPage>({
  name: 'search',
  title: () => 'Search Messages',
  // A search may read every message, which is too much to repeat for each new one.
  topics: [],

  async load({ hub }, { query, pages }) {
    const words = splitQuery(query);
    if (words.length === 0) return { words, hits: [], hasMore: false };
    const { messages, hasMore, roomNote } = await hub.call('findMessages', { words, limit: pages * HITS_PER_PAGE });
    const hits = messages.map(({ id, ts, from, to, subject, body }) => ({
      id,
      ts,
      subject,
      route: `${displayName(from)} to ${displayName(to)}`,
      excerpt: excerptOf(body, words),
    }));
    return { words, hits, hasMore, warning: roomNote ? adviceOf(roomNote) : undefined };
  },

  actions: {
    open: ({ editor }, { id, words }) =>
      Promise.resolve(conversationPage.open(editor, { thread: { id, words, isAtMessage: true } })),
  },
});
