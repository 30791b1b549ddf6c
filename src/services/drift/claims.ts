/** Reads instruction files and a catalogue, and finds the claims. Import it lazily: it parses. */
import { join } from "node:path";
import * as E from "fp-ts/lib/Either.js";
import { describeErrors, isObject, list, string, struct } from "../../domain/codec.js";
import type { Policy } from "../../domain/policy/policy.js";
import { Id, Text } from "../../domain/policy/values.js";
import { GrantbookError, orThrow } from "../../domain/refusal.js";
import { quoted, visible } from "../../domain/text.js";
import { type ActionNames, compileCatalogue } from "../../projections/claims/catalogue.js";
import { type Claim, findClaims, type Quote } from "../../projections/claims/find.js";
import { distinct, grouped } from "../../projections/collections.js";
import { CODING_ACTIONS } from "../../projections/drift/claude/catalogue.js";
import { readInstructions } from "../files/instruction-files.js";
import { atHead } from "../history/standpoint.js";
import { readPolicyFile } from "../policy/policy-file.js";
import { readYamlFile } from "../policy/yaml-file.js";
import { locate, openProject, type Place, POLICY_FILE } from "../project/project.js";
import { attempt, type Result, unwrap } from "../result.js";

export interface ClaimsRequest extends Place {
  readonly files: readonly string[];
  /** A catalogue or a policy file. Default: the project's own actions. */
  readonly actions?: string | undefined;
}

export interface FoundClaims {
  readonly claims: readonly (Claim & { readonly file: string })[];
  readonly unlinked: readonly (Quote & { readonly file: string })[];
}

const badFile = (path: string, cause: string) =>
  new GrantbookError("bad_input", `${visible(path)}: ${cause}`);

export const actionsOf = ({ actions }: Pick<Policy, "actions">): ActionNames[] =>
  [...actions].map(([id, action]) => ({ id, ...action }));

const Names = list(
  struct({ id: Id }, { title: Text, aliases: list(string), commands: list(string) }),
);
const FORMS = "Give a list of {id, title, aliases}, a mapping of them by id, or a policy file.";

/** Catalogues are kept for other purposes too, so their other keys are passed over. */
function namesIn(entry: unknown, key?: string): unknown {
  if (!isObject(entry)) return key === undefined ? entry : { id: key, title: entry ?? undefined };
  const { id = key, title, aliases, commands } = entry;
  return { id, title: title || undefined, aliases: aliases ?? [], commands: commands ?? [] };
}

/** JSON is YAML, so one parser reads every form. */
export function readCatalogue(path: string): readonly ActionNames[] {
  const { value } = orThrow(readYamlFile(path, (value) => E.right(value)));
  const isPolicy = isObject(value) && ("actions" in value || "version" in value);
  const given = isPolicy ? value.actions : value;
  const entries = isObject(given)
    ? Object.entries(given).map(([id, entry]) => namesIn(entry, id))
    : Array.isArray(given)
      ? given.map((entry) => namesIn(entry))
      : [];
  if (entries.length === 0) throw badFile(path, `It holds no actions. ${FORMS}`);
  const decoded = Names.decode(entries);
  if (E.isLeft(decoded)) throw badFile(path, `${describeErrors(decoded.left)} ${FORMS}`);
  const twice = grouped(decoded.right, ({ id }) => id).find((group) => group.length > 1);
  if (twice !== undefined) throw badFile(path, `${quoted(twice[0].id)} is listed twice.`);
  return decoded.right;
}

/** The file that was named, else the project's ledger, else its policy file, else the built-in one. */
export async function chooseCatalogue({
  actions,
  dir,
  home,
}: Omit<ClaimsRequest, "files">): Promise<readonly ActionNames[]> {
  if (actions !== undefined) return readCatalogue(actions);
  const location = locate({ dir, home });
  if (location === undefined) return CODING_ACTIONS;
  if (location.ledger !== undefined) {
    const { log } = await unwrap(openProject({ dir, home }));
    const { authority } = await unwrap(atHead(log)).finally(() => log.close());
    // Until a policy is first applied, the ledger has no actions.
    const applied = actionsOf(authority);
    if (applied.length > 0) return applied;
  }
  return actionsOf(orThrow(readPolicyFile(join(location.root, POLICY_FILE))).policy);
}

export const claimsIn = (request: ClaimsRequest): Result<FoundClaims> =>
  attempt(async () => {
    const catalogue = compileCatalogue(await chooseCatalogue(request));
    const found = distinct(request.files).map((file) => {
      const { claims, unlinked } = findClaims(readInstructions(file), catalogue, { path: file });
      return {
        claims: claims.map((claim) => ({ file, ...claim })),
        unlinked: unlinked.map((quote) => ({ file, ...quote })),
      };
    });
    return {
      claims: found.flatMap(({ claims }) => claims),
      unlinked: found.flatMap(({ unlinked }) => unlinked),
    };
  });
