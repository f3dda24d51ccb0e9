import type { ClientDescriptor } from '../descriptor';

export const hermes: ClientDescriptor = {
  name: 'hermes',
  title: 'Hermes',
  hasHiddenRules: true,
  byHand: { file: '~/.hermes/config.yaml', key: 'mcp_servers', entry: (servers) => servers },
};
