/** Tries against history a policy that was read on another machine. */
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import type { SignedEvent } from "../../domain/events.js";
import { refuse } from "../../domain/refusal.js";
import { replayUnder } from "../oversight/replay.js";
import type { Project } from "../project/project.js";
import { query, type Result } from "../result.js";
import { plannerOf } from "./apply.js";
import { policyAfter } from "./signed-policy.js";

export interface SentProposal {
  readonly basis: number;
  readonly events: readonly SignedEvent[];
  readonly recent?: boolean | undefined;
}

export const replayProposal = (project: Project, { basis, events, recent }: SentProposal) =>
  pipe(
    query(project.log, (moment) =>
      moment.authority.version === basis
        ? policyAfter(moment, events)
        : refuse("conflict", "Authority changed meanwhile. Try again."),
    ),
    TE.flatMap(
      (proposal): Result<object | undefined> =>
        recent
          ? plannerOf(project).replayRecent({ ...proposal, events })
          : replayUnder(project.log, proposal.policy),
    ),
  );
