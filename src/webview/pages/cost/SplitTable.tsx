import { useState } from 'preact/hooks';
import { Button } from '../../components/Button';
import { dollars } from '../../format';
import type { Split } from './contract';

const FIRST_ROWS = 7;

export function SplitTable({ split: { title, note, rows }, totalUsd }: { split: Split; totalUsd: number }) {
  const [showsAll, setShowsAll] = useState(false);
  return (
    <div class="split">
      <table>
        <caption>
          <span class="strong">{title}</span> {note && <span class="muted">({note})</span>}
        </caption>
        {rows.slice(0, showsAll ? undefined : FIRST_ROWS).map(({ label, usd }) => {
          const percent = (100 * usd) / (totalUsd || 1);
          return (
            <tr>
              <th scope="row">
                {label}
                <div class="share" style={{ width: `${percent}%` }} />
              </th>
              <td>{dollars(usd)}</td>
              <td class="muted">{Math.round(percent)}%</td>
            </tr>
          );
        })}
      </table>
      {rows.length > FIRST_ROWS && (
        <Button kind="quiet" onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? 'Show Fewer' : `Show All ${rows.length}`}
        </Button>
      )}
    </div>
  );
}
