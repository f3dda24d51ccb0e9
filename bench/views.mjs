import { readdirSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createMessageConnection, SocketMessageReader, SocketMessageWriter } from 'vscode-jsonrpc/node';
import { fillBus } from './mail.mjs';
import { report, takeTurns } from './measure.mjs';

/** Connects to a running hub as an editor window does. */
async function asEditor(box) {
  const owners = join(box.state, 'owners');
  const socket = connect(
    JSON.parse(
      readFileSync(
        join(
          owners,
          readdirSync(owners).find((name) => name.startsWith('owner.')),
        ),
      ),
    ).endpoint,
  );
  box.onClose(() => socket.destroy());
  const rpc = createMessageConnection(new SocketMessageReader(socket), new SocketMessageWriter(socket));
  rpc.listen();
  const call = (name, input) => rpc.sendRequest(name, { request: '', input });
  await call('hello', { role: 'person', instance: 'bench', version: '0', cacheFolder: join(box.state, 'caches') });
  return call;
}

export async function measureViews(newSandbox) {
  const contenders = { inbox: {}, files: {} };
  for (const [size, messages, files] of [
    ['small', 1000, 1000],
    ['large', 100_000, 10_000],
  ]) {
    const box = newSandbox();
    await fillBus(box, messages);
    for (let index = 0; index < files; index++) box.write(`folder${index % 100}/${index}.txt`, `file ${index}`);
    await box.ok(['warm']);
    const call = await asEditor(box);
    const threads = (own) => call('threads', { own, projects: [box.project], limit: 50 });
    contenders.inbox[size] = () => Promise.all([call('inboxSummary', {}), threads(true), threads(false)]);
    contenders.files[size] = () =>
      Promise.all([
        call('cacheSize', { folders: [box.project] }),
        call('cachedFolder', { folder: box.project, limit: 200 }),
      ]);
  }
  const [inbox, files] = [await takeTurns(60, contenders.inbox), await takeTurns(60, contenders.files)];
  report("Loading the Inbox view's rows, 100,000 messages", inbox.large, 'At 1,000', inbox.small);
  report("Loading the Files view's rows, 10,000 files", files.large, 'At 1,000', files.small);
}
