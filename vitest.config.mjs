import { defineConfig } from 'vitest/config';

const shared = { setupFiles: ['test/support/throwawayHome.mjs'] };

export default defineConfig({
  test: {
    globalSetup: ['test/support/build.mjs'],
    projects: [
      { test: { ...shared, name: 'default', include: ['test/{unit,process}/*.test.mjs'], testTimeout: 60_000 } },
      {
        test: {
          ...shared,
          name: 'e2e',
          include: ['test/e2e/*.test.mjs'],
          globalSetup: ['test/e2e/support/provideTools.mjs'],
          testTimeout: 180_000,
          hookTimeout: 240_000,
          // Hooks time out after two seconds, which a loaded machine could cause by itself.
          fileParallelism: false,
        },
      },
    ],
  },
});
