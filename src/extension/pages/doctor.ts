import type { Action } from '../../core/base/actions';
import type { Check, DoctorPage } from '../../webview/pages/doctor/contract';
import { buttonsFor } from '../buttons';
import { runCommandLine } from '../runCommandLine';
import { definePage } from './page';

type Finding = Omit<Check, 'cure'> & { cure?: string; actions?: Action[] };

const ORDER: Check['status'][] = ['fail', 'warn', 'ok'];

export const doctorPage = definePage<DoctorPage>({
  name: 'doctor',
  title: () => 'Doctor',
  topics: [],

  async load(editor, _, showEarly) {
    showEarly({});
    const { stdout } = await runCommandLine(editor, ['doctor', '--json'], { cwd: editor.folders()[0] });
    const checks = (JSON.parse(stdout) as Finding[]).map(({ cure = '', actions, ...finding }) => ({
      ...finding,
      cure: { text: cure, buttons: buttonsFor(actions?.filter(({ kind }) => kind !== 'doctor')) },
    }));
    return { checks: checks.sort((a, b) => ORDER.indexOf(a.status) - ORDER.indexOf(b.status)) };
  },

  actions: { checkAgain: ({ refresh }) => refresh() },
});
