import type { Claim } from '../../core/bus/claims/claims';
import type { Commands, Editor } from '../editor';
import { choose, confirm } from '../prompts';
import { asText } from '../text';
import { agentsInView } from '../views/agents';
import { clicked, type Row } from '../views/liveView';

/** `others` are choices besides the agents, by their labels. */
export async function chooseAgent(
  editor: Editor,
  placeHolder: string,
  others: Record<string, string> = {},
): Promise<string> {
  const agents = (await agentsInView(editor)).map(({ name, state, role = '' }) => ({
    label: name,
    description: asText(`${state} ${role}`),
    name,
  }));
  const items = [...agents, ...Object.entries(others).map(([label, name]) => ({ label, name }))];
  if (items.length === 0) throw new Error('No agent has joined in this project yet.');
  return (await choose(items, placeHolder)).name;
}

export const agentCommands: Commands = {
  releaseClaim: ({ hub }, row: Row) => hub.call('revokeClaim', JSON.parse(clicked(row).target ?? '') as Claim),

  async removeAgent({ hub }, row: Row) {
    const { target: name } = clicked(row);
    await confirm(`Remove ${name ?? ''}? Its messages and tasks stay.`, 'Remove');
    await hub.call('unregister', { name });
  },
};
