import { defineConfig } from 'vitest/config';
import { SlowestFirst } from './test/support/slowestFirst.mjs';
import { IS_SHORT } from './test/stress/support/seed.mjs';

const shared = { setupFiles: ['test/support/throwawayHome.mjs'] };

export default defineConfig({
  test: {
    sequence: { sequencer: SlowestFirst },
    projects: [
      {
        test: {
          ...shared,
          name: 'default',
          globalSetup: ['test/support/build.mjs'],
          include: ['test/{unit,process}/*.test.mjs'],
          testTimeout: 120_000,
          // One for each core, since much of a test is waiting for another process.
          maxWorkers: '100%',
        },
      },
      {
        test: {
          ...shared,
          name: 'e2e',
          include: ['test/e2e/*.test.mjs'],
          // They issue tokens while the server runs, which Windows has no signal for.
          exclude: process.platform === 'win32' ? ['test/e2e/room*'] : [],
          globalSetup: ['test/support/build.mjs', 'test/e2e/support/provideTools.mjs'],
          testTimeout: 180_000,
          hookTimeout: 240_000,
          // No more than this: hooks time out after two seconds, which a loaded machine could cause by itself.
          maxWorkers: 2,
        },
      },
      {
        test: {
          ...shared,
          name: 'stress',
          globalSetup: ['test/support/build.mjs'],
          include: ['test/stress/*.test.mjs'],
          testTimeout: 300_000,
          // The full run measures memory and fills disks, so each of its files has the machine to itself.
          maxWorkers: IS_SHORT ? 2 : 1,
        },
      },
    ],
  },
});
