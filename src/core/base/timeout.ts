/** What `work` gives, or undefined if it takes longer than `milliseconds`. The work goes on either way. */
export function withTimeout<Result>(milliseconds: number, work: Promise<Result>): Promise<Result | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, milliseconds, undefined);
    work.finally(() => clearTimeout(timer)).then(resolve, reject);
  });
}
