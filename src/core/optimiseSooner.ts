import { setFlagsFromString } from 'node:v8';

/** For Node 20 and 22, each an eighth of the default. Later versions have a middle tier that does the same. */
const FLAG_BY_V8: Record<string, string> = {
  '11.3': '--interrupt-budget=8000',
  '12.4': '--invocation-count-for-turbofan=350',
};

/** Our servers answer hundreds of calls in a session, and V8 would wait for thousands before it optimised their code. */
export function optimiseSooner(): void {
  const flag = FLAG_BY_V8[process.versions.v8.split('.', 2).join('.')];
  if (flag) setFlagsFromString(flag);
}
