import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { decodeText } from '../../base/decode';
import { action } from '../../base/actions';
import { describeError, Refusal } from '../../base/errors';
import { replaceFile } from '../../base/replaceFile';
import { hostPaths, type Listener } from './hostFile';

/**
 * Gives the server a checked copy of the user's certificate and key. It takes no BOM, and one that cannot load them again
 * goes on with its old tokens and says so only in its log.
 */
export function copyCertificate(folder: string, { cert, key }: NonNullable<Listener['tls']>): void {
  let pem: string;
  try {
    pem = [cert, key].map((path) => `${decodeText(readFileSync(path))}\n`).join('');
    createSecureContext({ cert: pem, key: pem });
  } catch (error) {
    const message = `Nothing was changed: ${cert} and ${key} do not load as a PEM certificate and its key (${describeError(error)}).`;
    throw new Refusal(
      'server_failed',
      message,
      'Mend them, or stop the server to go on without them.',
      action('stopServer'),
    );
  }
  replaceFile(hostPaths(folder).certificate, pem);
}
