import type { Environment } from '../core/base/environment';
import { Refusal } from '../core/base/errors';
import type { Repository } from '../core/workspace/repository';
import { captureProcess } from '../core/workspace/runProcess';

/** As a URL, or as `user@host:owner/name`. */
const ADDRESS = /^(?:(\w[\w+]*):\/\/)?(?:[^@/]+@)?(\w[\w.-]+)(?::\d+(?=\/))?[:/]\/?([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/;

/** `HOST/OWNER/NAME` of a remote. Its address may hold a password, so it is never shown. */
export async function nameOfRemote(checkout: Repository, remote: string, env: Environment): Promise<string> {
  // As it was written and, in case that is an abbreviation, as git expands it.
  const addresses = [
    await checkout.ask(['config', `remote.${remote}.url`]),
    await checkout.ask(['remote', 'get-url', '--', remote]),
  ];
  const matches = addresses.flatMap((address) => (address?.includes(':') ? [ADDRESS.exec(address) ?? []] : []));
  const [, scheme = 'ssh', host, name] = matches.find(([, , each]) => each?.includes('.')) ?? matches.at(-1) ?? [];
  if (host && name) {
    const real = scheme.includes('ssh') ? await realHostOf(host, checkout.folder, env) : host;
    return `${real.toLowerCase().replace(/^(ssh|www)\.(?=github\.com$)/, '')}/${name}`;
  }
  // As gh itself takes it.
  const [given, givenHost = env.GH_HOST ?? 'github.com'] =
    /(?:([^/]+)\/)?[\w.-]+\/[\w.-]+$/.exec(env.GH_REPO ?? '') ?? [];
  if (given) return [givenHost, ...given.split('/').slice(-2)].join('/');
  throw new Refusal(
    'no_remote',
    `The remote ${remote} is no repository on GitHub.`,
    `Give it that address, with: git remote set-url ${remote} URL`,
  );
}

/** People with two accounts give the host another name in their settings of ssh. */
async function realHostOf(host: string, cwd: string, env: Environment): Promise<string> {
  if (host === 'github.com') return host;
  const run = await captureProcess('ssh', ['-G', host], { cwd, env, timeoutMs: 5000 }).catch(() => undefined);
  return /^hostname (\S+)/m.exec(run?.stdout ?? '')?.[1] ?? host;
}
