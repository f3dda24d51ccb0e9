import { createRequire } from 'node:module';
import { describeError } from '../core/base/errors';
import type { Advisers } from '../core/cache/project/answers';
import type * as Bundle from './adviserBundle';
import { log } from './log';

const bundle = () => createRequire(__filename)('./advisers.js') as typeof Bundle;
const chunkhounds = new Map<string, ReturnType<typeof Bundle.startChunkhound>>();

export const advisers: Advisers = {
  askModel: (request) => bundle().askModel(request),
  async askChunkhound(command, root, env, question) {
    try {
      const started = chunkhounds.get(root) ?? bundle().startChunkhound(command, root, env as Record<string, string>);
      chunkhounds.set(root, started);
      const search = await started;
      return await search(question);
    } catch (error) {
      log(`chunkhound failed, so search is used. ${describeError(error)}`);
      return undefined;
    }
  },
};
