import { join } from 'node:path';
import type { Change } from '../bus/tasks/work';
import { findBlobs, inBatches } from '../workspace/objects';
import type { Repository } from '../workspace/repository';
import { withoutSecrets } from '../workspace/secrets';
import { DIFF_TREE, pathsOf } from './change';
import type { WorkContext } from './context';

export const MAX_SHOWN_FILE_BYTES = 8 * 2 ** 20;
const MAX_PATCH_CHARS = 64 * 2 ** 20;
const FILES_PER_COMMAND = 100;

/** A change in git's format. `places` are the checkouts in which the caller might be allowed to read a file. */
export async function patchOf(
  { settings, mayRead }: WorkContext,
  repository: Repository,
  { base, tree, files }: Change,
  places: string[],
) {
  const isReadable = (path: string) => !mayRead || places.some((place) => mayRead(join(place, path)));
  const readable = files.filter((file) => !file.isSecret && pathsOf(file).every(isReadable));
  const blobs = await findBlobs(
    repository,
    readable.flatMap(({ path, oldPath = path }) => [`${base}:${oldPath}`, `${tree}:${path}`]),
  );
  const sized = readable.map((file, index) => {
    const size = Math.max(blobs[2 * index]?.size ?? 0, blobs[2 * index + 1]?.size ?? 0);
    // Git prints one line for a binary file, or for one that was only renamed.
    return { file, size: file.added || file.removed ? size : 0 };
  });
  const small = sized.filter(({ size }) => size <= MAX_SHOWN_FILE_BYTES);
  const tooLarge = sized.filter((each) => !small.includes(each));
  const hidden = files.filter((file) => !small.some((each) => each.file === file)).flatMap(pathsOf);

  let patch = '';
  for (const batch of inBatches(small, FILES_PER_COMMAND)) {
    if (patch.length > MAX_PATCH_CHARS) {
      tooLarge.push(...batch);
      continue;
    }
    const paths = batch.flatMap(({ file }) => pathsOf(file));
    // A file that has become a folder would bring in all that is below it.
    const below = hidden.filter((path) => paths.some((other) => path.startsWith(`${other}/`)));
    const pathspecs = [
      ...paths.map((path) => `:(literal)${path}`),
      ...below.map((path) => `:(literal,exclude)${path}`),
    ];
    const args = [...DIFF_TREE, '--patch', base, tree, '--', ...pathspecs];
    patch += await repository.run(args, { config: { 'core.quotePath': 'false' } });
  }
  const { text, withheld } = withoutSecrets(patch, settings);
  return {
    patch: text,
    withheld: withheld + files.length - readable.length,
    tooLarge: tooLarge.length > 0 ? tooLarge.map(({ file }) => file.path) : undefined,
  };
}
