import type { ImportReport } from './importRules';

export const describeImports = (reports: ImportReport[]): string =>
  reports
    .flatMap(({ source, imported, skipped }) => [
      `${source}: ${imported} imported`,
      ...skipped.map(({ origin, problem }) => `  skipped ${origin}: ${problem}`),
    ])
    .join('\n') || 'There is no old data to import.';
