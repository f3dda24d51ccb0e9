/** All that a state folder holds, as the commands show it, less what depends on the time. */
export async function readBack(box) {
  const bus = (await box.ok(['export'])).match(/^.+$/gm).map((line) => JSON.parse(line));
  const { projectId, agentName, folder, queued } = await box.json(['team', 'status']);
  return {
    bus: bus.map((entry) => ({ ...entry, active: undefined })),
    merged: await box.json(['task', 'list', '--all', '--search', 'tax']),
    holdMinutes: (await box.json(['config', 'list'])).holdMinutes,
    saved: (await box.json(['stats'])).lifetime.tokens_saved,
    room: { projectId, agentName, folder, queued, tasks: await box.json(['team', 'task', 'list']) },
    tokens: (await box.json(['daemon', 'status'])).tokens,
  };
}
