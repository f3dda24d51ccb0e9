import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { focusWhenActive } from '../../focus';

const NEAR_END_PIXELS = 40;

/** Opens a list at the message `openedAt` or else at its end, and follows new ones only while the person is at the end. */
export function useChatScroll(openedAt: string | undefined, lastId: string | undefined) {
  const list = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(openedAt === undefined);
  const [seenId, setSeenId] = useState(lastId);

  const scrollToEnd = () => {
    isAtEnd.current = true;
    list.current?.scrollTo({ top: list.current.scrollHeight });
    setSeenId(lastId);
  };
  const onScroll = () => {
    if (!list.current) return;
    const { scrollHeight, scrollTop, clientHeight } = list.current;
    isAtEnd.current = scrollHeight - scrollTop - clientHeight < NEAR_END_PIXELS;
    if (isAtEnd.current) setSeenId(lastId);
  };

  useLayoutEffect(() => {
    const message = list.current?.querySelector<HTMLElement>(`[data-id="${CSS.escape(openedAt ?? '')}"]`);
    focusWhenActive(message);
    (message?.querySelector('mark') ?? message)?.scrollIntoView({ block: 'center' });
    if (message) onScroll();
    // The composer grows as the person types.
    const observer = new ResizeObserver(() => {
      if (isAtEnd.current) list.current?.scrollTo({ top: list.current.scrollHeight });
    });
    if (list.current) observer.observe(list.current);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    if (isAtEnd.current) scrollToEnd();
  });

  /** Before more messages are asked for, which are no news and must not move the list. */
  const stay = () => void (isAtEnd.current = false);
  return { list, onScroll, scrollToEnd, stay, hasUnseen: seenId !== lastId };
}
