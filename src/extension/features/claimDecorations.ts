import * as vscode from 'vscode';
import { isInside, realPathOf } from '../../core/base/paths';
import { covers, inWorktree } from '../../core/bus/claims/claimPatterns';
import type { Claim } from '../../core/bus/claims/claims';
import { findPlace, type Place } from '../../core/workspace/worktree';
import type { Editor } from '../editor';

export function decorateClaimedFiles({ own, hub, follow, folders }: Editor): void {
  let claims: Claim[] = [];
  let places: Place[] = [];
  const changed = own(new vscode.EventEmitter<undefined>());
  follow(['messages'], async () => {
    const latest = await hub.call('allClaims', {});
    places = folders().map(findPlace);
    if (JSON.stringify(latest) === JSON.stringify(claims)) return;
    claims = latest;
    changed.fire(undefined);
  });

  const provideFileDecoration = (uri: vscode.Uri) => {
    if (uri.scheme !== 'file' || claims.length === 0) return undefined;
    const path = realPathOf(uri.fsPath);
    const place = places.find(({ worktree }) => isInside(path, worktree));
    const name = place && inWorktree(place.worktree, path);
    const claim = name && claims.find(({ project, pattern }) => project === place.project && covers(pattern, name));
    if (!claim) return undefined;
    const tooltip = `Claimed by ${claim.agent}${claim.note ? `: ${claim.note}` : ''}`;
    return new vscode.FileDecoration('◆', tooltip, new vscode.ThemeColor('charts.purple'));
  };
  own(
    vscode.window.registerFileDecorationProvider({ onDidChangeFileDecorations: changed.event, provideFileDecoration }),
  );
}
