import type { ClientDescriptor } from '../descriptor';

export const openClaw: ClientDescriptor = {
  name: 'openclaw',
  title: 'OpenClaw',
  hasHiddenRules: true,
  byHand: { file: 'openclaw.json', key: 'mcp', entry: (servers) => ({ servers }) },
};
