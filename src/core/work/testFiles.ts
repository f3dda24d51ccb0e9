import ignore from 'ignore';

/** Patterns are those of `.gitignore`. In one string, they are parted by white space. */
export function matching(patterns: string | string[], { ignorecase = true } = {}): (path: string) => boolean {
  const matcher = ignore({ allowRelativePaths: true, ignorecase }).add(
    typeof patterns === 'string' ? patterns.trim().split(/\s+/) : patterns,
  );
  return (path) => matcher.ignores(path);
}

/** By case, since `contests.js` and `Latest.java` are none. */
export const isTestFile = matching(
  `
  *.test.* *.spec.* *.cy.* *_test.* *_spec.rb test_*.py *Test.java *Test.kt *Test.php *Tests.* [Tt]est/ [Tt]ests/ *.Tests/ __tests__/ spec/
  test.[jt]s test.[cm][jt]s tests.[jt]s test.py tests.py tests.rs test.sh`,
  { ignorecase: false },
);

/** What tests expect, or run with. */
const isTestData = matching(
  '*.snap *.golden __snapshots__/ __mocks__/ __fixtures__/ fixtures/ testdata/ e2e/ conftest.py',
);

export const isOfTests = (path: string): boolean => isTestFile(path) || isTestData(path);
