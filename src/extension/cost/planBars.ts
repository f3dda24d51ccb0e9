import { CLIENTS } from '../../clients/clients';
import { describeWindow, nameWindow, type PlanWindow } from '../../core/usage/plans';
import type { PlanBar } from '../../webview/contract';

export const titleOfClient = (client: string): string => CLIENTS.find(({ name }) => name === client)?.title ?? client;

export const planBarOf = (window: PlanWindow): PlanBar => ({
  name: `${titleOfClient(window.client)}, ${nameWindow(window.windowMinutes)}`,
  usedPercent: window.usedPercent,
  words: describeWindow(window, Date.now()),
});
