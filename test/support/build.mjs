export async function setup() {
  await import('../../esbuild.mjs');
}
