import * as z from 'zod';
import { Refusal } from '../../base/errors';
import { assertSimpleGlob } from '../../workspace/glob';
import { busOperation } from '../context';
import { agentName } from '../nameSchemas';
import { noteEditedFiles } from '../tasks/workOperations';
import { inWorktree, mayOverlap } from './claimPatterns';
import { activeClaims, lapsedClaims } from './claims';

export const claimOperations = {
  /** With no paths it lists the project's claims or, with `release`, gives up all of the caller's. */
  claim: busOperation({
    input: z.object({
      paths: z.array(z.string().min(1).max(1000)).max(200).default([]),
      release: z.boolean().default(false),
      note: z.string().max(200).optional(),
      agent: agentName.optional(),
    }),
    run({ bus, registry, caller, place, request }, { paths, release, note, ...input }) {
      const { project = '', worktree = '' } = place ?? {};
      const inProject = () => activeClaims(bus.sql).filter((claim) => claim.project === project);
      const outcome = { claimed: [] as string[], released: [] as string[], lapsed: [] as string[] };
      if (paths.length === 0 && !release) return { ...outcome, claims: inProject() };

      const agent = registry.actAs(caller, input.agent);
      const patterns = paths.map((path) => {
        const pattern = inWorktree(worktree, path);
        if (pattern === undefined) throw new Refusal('outside_roots', `${path} is outside this project (${worktree}).`);
        assertSimpleGlob(pattern);
        return pattern;
      });
      const lost = lapsedClaims(bus.sql, agent);
      const lapsed = lost.filter((pattern) => !patterns.includes(pattern));
      if (lapsed.length > 0) bus.commit('lapseTold', { agent });
      if (release) {
        const released = bus.commit(
          'release',
          { agent, project, patterns: patterns.length > 0 ? patterns : undefined },
          request,
        );
        const notHeld = patterns.filter((pattern) => !released.includes(pattern) && !lost.includes(pattern));
        if (notHeld.length === 0) return { ...outcome, released, lapsed, claims: [] };
        const holders = inProject().filter((claim) => notHeld.some((pattern) => mayOverlap(claim.pattern, pattern)));
        const done = released.length > 0 ? `Released ${released.join(', ')}. ` : '';
        const held = holders.map((claim) => `${claim.pattern} is claimed by ${claim.agent}.`);
        throw new Refusal(
          'not_found',
          `${done}${agent} has no claim ${notHeld.join(', ')} to release.`,
          held.join(' '),
        );
      }
      bus.commit('claim', { agent, project, worktree, patterns, note: note || undefined });
      const claims = inProject().filter(
        (claim) => claim.agent !== agent && patterns.some((pattern) => mayOverlap(claim.pattern, pattern)),
      );
      return { ...outcome, claimed: patterns, lapsed, claims };
    },
  }),

  lapseTold: busOperation({
    input: z.object({ agent: agentName }),
    run: ({ bus, registry, caller }, { agent }) => bus.commit('lapseTold', { agent: registry.actAs(caller, agent) }),
  }),

  /** The calling agent has changed these files. */
  noteEdits: busOperation({
    input: z.object({ paths: z.array(z.string()), agent: agentName.optional() }),
    run(context, { paths, ...input }) {
      const agent = context.registry.actAs(context.caller, input.agent);
      context.notifier.noteEdits(context.caller, agent, paths);
      noteEditedFiles(context, agent, paths);
    },
  }),
};
