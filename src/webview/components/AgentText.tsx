// Markdown is only split into tokens, and each becomes an element that is chosen here. No text is ever read as HTML, no
// element has a URL, and whatever is not listed below, such as HTML or an image, is shown as it was written.
import { Lexer, type MarkedToken, type Token } from 'marked';
import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';
import { post } from '../channel';
import { Highlighted } from './Highlighted';

/** A path with a folder or a line, such as src/cart.ts or cart.ts:12-20. */
const PATH_IN_TEXT =
  /((?<![\w./\\:@-])(?:(?:[A-Z]:\\|\/)?(?:[\w.@-]+[/\\])+[\w.-]+\.[a-z]\w*(?::\d+(?:-\d+)?)?|[\w.-]+\.[a-z]\w*:\d+(?:-\d+)?))/i;
/** All of a code span, where it can hardly be a command: a folder comes before its first space, and no extension does. */
const PATH_WITH_SPACES =
  /^(?:[A-Z]:\\|\/)?(?:[\w@-]+[/\\])(?:[\w@-]+(?:[/\\]| (?!-)))+[\w.-]+\.[a-z]\w*(?::\d+(?:-\d+)?)?$/i;
const HAS_SCHEME = /^([a-z][\w+.-]+:(?!\d)|\/\/|#)/i;

/** An agent's or the person's words, with `words` highlighted. */
export function AgentText({ text, words }: { text: string; words?: string[] }) {
  const content = useMemo(() => {
    try {
      return draw(Lexer.lex(text, { gfm: true }), words);
    } catch {
      return <p>{text}</p>; // It is nested too deeply.
    }
  }, [text, words?.join(' ')]);
  return <div class="agent-text">{content}</div>;
}

/** The host opens it only if it is a file of the project. */
function FileLink({ target, children }: { target: string; children: ComponentChildren }) {
  const [, path = '', line] = /^(.*?)(?:(?::|#L)(\d+)(?:[-:]L?\d+)?)?$/s.exec(target) ?? [];
  const open = () => post({ type: 'openFile', path, line: line ? Number(line) : undefined });
  return (
    <span
      class="link"
      role="link"
      tabIndex={0}
      title={`Open ${target}`}
      onClick={open}
      onKeyDown={({ key }) => key === 'Enter' && open()}
    >
      {children}
    </span>
  );
}

/** With underscores it is more likely a name, such as __init__, and within a word it is a product or a pattern, such as a*b*c. */
const isEmphasis = (tokens: Token[], index: number) =>
  tokens[index]?.raw.startsWith('*') &&
  !/[\w/.)\]]$/.test(tokens[index - 1]?.raw ?? '') &&
  !/^(\w|\.\w)/.test(tokens[index + 1]?.raw ?? '');

function draw(tokens: Token[], words: string[] | undefined, isInLink = false): ComponentChildren {
  const inner = (children: Token[]) => draw(children, words, isInLink);
  const plain = (text: string) => <Highlighted text={text} words={words} />;
  const withPaths = (text: string) =>
    isInLink
      ? plain(text)
      : text
          .split(PATH_IN_TEXT)
          .map((part, index) => (index % 2 ? <FileLink target={part}>{plain(part)}</FileLink> : plain(part)));

  return (tokens as MarkedToken[]).map((token, index) => {
    switch (token.type) {
      case 'space':
        return null;
      case 'paragraph':
        return <p>{inner(token.tokens)}</p>;
      // Not a heading of the page, for which it might pass.
      case 'heading':
        return <p class="strong">{inner(token.tokens)}</p>;
      case 'code':
        return (
          <pre tabIndex={0}>
            <code>{plain(token.text)}</code>
          </pre>
        );
      case 'blockquote':
        return <blockquote>{inner(token.tokens)}</blockquote>;
      case 'list': {
        const items = token.items.map((item) => <li>{inner(item.tokens)}</li>);
        return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
      }
      case 'table':
        return (
          <table>
            <tr>
              {token.header.map((cell) => (
                <th>{inner(cell.tokens)}</th>
              ))}
            </tr>
            {token.rows.map((row) => (
              <tr>
                {row.map((cell) => (
                  <td>{inner(cell.tokens)}</td>
                ))}
              </tr>
            ))}
          </table>
        );
      case 'strong':
        return isEmphasis(tokens, index) ? <strong>{inner(token.tokens)}</strong> : plain(token.raw);
      case 'em':
        return isEmphasis(tokens, index) ? <em>{inner(token.tokens)}</em> : plain(token.raw);
      case 'codespan':
        return (
          <code>
            {!isInLink && PATH_WITH_SPACES.test(token.text) ? (
              <FileLink target={token.text}>{plain(token.text)}</FileLink>
            ) : (
              withPaths(token.text)
            )}
          </code>
        );
      case 'link':
        return HAS_SCHEME.test(token.href) ? (
          plain(token.raw)
        ) : (
          <FileLink target={token.href}>{draw(token.tokens, words, true)}</FileLink>
        );
      case 'text':
        return token.tokens ? inner(token.tokens) : withPaths(token.text);
      case 'def':
      case 'hr':
        return <p>{token.raw.trimEnd()}</p>;
      default:
        return plain(token.raw);
    }
  });
}
