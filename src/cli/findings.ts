import { asRefusal } from '../core/base/errors';

export interface Finding {
  check: string;
  status: 'ok' | 'warn' | 'fail';
  detail: string;
  cure?: string;
}

/** What the doctor has found so far. */
export class Findings {
  readonly all: Finding[] = [];

  warn(check: string, detail: string, cure: string): void {
    this.all.push({ check, status: 'warn', detail, cure });
  }

  /** `action` gives what it found, or throws what is wrong. `cure` is for a fault that suggests none of its own. */
  async attempt(check: string, action: () => string | Promise<string>, cure: string): Promise<boolean> {
    try {
      const detail = await action();
      this.all.push({ check, status: 'ok', detail });
      return true;
    } catch (error) {
      const { message, suggestion, code } = asRefusal(error);
      const hasOwnCure = suggestion && !/^hub_(timeout|failed)$/.test(code);
      this.all.push({ check, status: 'fail', detail: message, cure: hasOwnCure ? suggestion : cure });
      return false;
    }
  }
}

export const describeFindings = (findings: Finding[]): string =>
  findings
    .map(({ check, status, detail, cure }) => `${status.padEnd(5)}${check}: ${detail}${cure ? `\n     ${cure}` : ''}`)
    .join('\n');
