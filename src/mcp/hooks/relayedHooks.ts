import { listenForHooks } from '../../clients/relay/listen';
import { describeError } from '../../core/base/errors';
import type { Endpoint } from '../endpoint';
import { log } from '../log';
import { runHook } from './runHook';

/** Answers the hooks of a client that cannot call a tool of ours from them. If that fails, the tools still work. */
export function serveRelayedHooks(endpoint: Endpoint, client: string) {
  const onError = (error: unknown) => log(`The hooks cannot reach this server. ${describeError(error)}`);
  try {
    return listenForHooks(
      endpoint.state.relays,
      { client, goesByFolder: endpoint.client().needsRelay === 'byFolder' },
      {
        answer: (payload) => runHook(endpoint, payload),
        // It may have told of a compaction.
        onMissed: () => endpoint.conversations.forgetAll(),
        onError,
      },
    );
  } catch (error) {
    onError(error);
    return undefined;
  }
}
