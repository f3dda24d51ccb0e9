import { realPathOf } from '../core/base/paths';
import type { WorkContext } from '../core/work/context';
import { findProjectRoot } from '../core/workspace/worktree';
import { github } from '../forge/github';
import type { HubClient } from '../hub/client';
import { personsWorkContext } from '../hub/workContext';
import { currentSettings } from './currentSettings';
import { interruption, warn } from './terminal';

export const workContextOf = (hub: HubClient): WorkContext =>
  personsWorkContext(hub, {
    env: process.env,
    settings: currentSettings(),
    folder: findProjectRoot(realPathOf(process.cwd())),
    signal: interruption(),
    forge: github(process.env),
    onProgress: process.stderr.isTTY ? (step) => warn(`${step}…`) : undefined,
  });
