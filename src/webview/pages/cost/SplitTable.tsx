import { useState } from 'preact/hooks';
import { Button } from '../../components/Button';
import { dollars } from '../../format';
import type { Part, Split } from './contract';

const FIRST_ROWS = 7;

interface SplitProps {
  split: Split;
  totalUsd: number;
  open: (part: Part) => void;
}

export function SplitTable({ split: { title, note, rows }, totalUsd, open }: SplitProps) {
  const [showsAll, setShowsAll] = useState(false);
  return (
    <div class="split">
      <table>
        <caption>
          <span class="strong">{title}</span> {note && <span class="muted">({note})</span>}
        </caption>
        {rows.slice(0, showsAll ? undefined : FIRST_ROWS).map(({ label, usd, opens }) => {
          const percent = (100 * usd) / (totalUsd || 1);
          return (
            <tr key={opens?.key ?? label}>
              <th scope="row">
                {opens ? (
                  <button type="button" class="opens" onClick={() => open(opens)}>
                    {label}
                  </button>
                ) : (
                  label
                )}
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
