import ignore from 'ignore';

/** Patterns are those of `.gitignore`. In one string, they are parted by white space. */
export function matching(patterns: string | string[]): (path: string) => boolean {
  const matcher = ignore({ allowRelativePaths: true }).add(
    typeof patterns === 'string' ? patterns.trim().split(/\s+/) : patterns,
  );
  return (path) => matcher.ignores(path);
}

export const isTestFile = matching(`
  *.test.* *.spec.* *.cy.* *_test.* *_spec.rb test_*.py *Test.java *Test.kt *Test.php *Tests.* test/ tests/ __tests__/ spec/
  test.[jt]s test.[cm][jt]s tests.[jt]s test.py tests.py tests.rs test.sh`);

/** What tests expect, or run with. */
const isTestData = matching('*.snap *.golden __snapshots__/ __mocks__/ __fixtures__/ testdata/ e2e/ conftest.py');

export const isOfTests = (path: string): boolean => isTestFile(path) || isTestData(path);
