import { connectToHub } from '../test/support/hubSocket.mjs';
import { fillBus } from './mail.mjs';
import { report, takeTurns } from './measure.mjs';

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
    const { call } = await connectToHub(box);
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
