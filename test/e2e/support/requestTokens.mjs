import { countTokens } from 'gpt-tokenizer';

const textOf = (content) => (typeof content === 'string' ? content : content.map(({ text }) => text ?? '').join('\n'));

/** What the model is shown in a session's first turn, less the sandbox's own random name. A deferred tool is not shown. */
export function tokensOfFirstRequest({ requests }, box) {
  const { system, messages, tools } = requests.find(({ kind }) => kind === 'turn').body;
  const shown = tools.filter(({ defer_loading }) => !defer_loading).map((tool) => JSON.stringify(tool));
  const text = [textOf(system), ...messages.map(({ content }) => textOf(content)), ...shown].join('\n');
  return countTokens(text.replaceAll(box.root.split(/[\\/]/).at(-1), 'box'));
}
