/** Reads `grantbook.yaml` into a checked Policy. It loads the YAML parser, so import it lazily. */
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import type { Policy } from "../../domain/policy/policy.js";
import { resolvePolicy } from "../../domain/policy/resolve.js";
import type { Decided } from "../../domain/refusal.js";
import { fromYaml, type Interpret, readYamlFile } from "./yaml-file.js";

const EMPTY = 'The policy is empty. Begin with "people", and give someone admin: true.';

const policyIn: Interpret<Policy> = (value, duplicates) =>
  value === undefined ? E.left([{ path: [], message: EMPTY }]) : resolvePolicy(value, duplicates);

export const parsePolicy = (text: string, fileName: string): Decided<Policy> =>
  fromYaml(text, fileName, policyIn);

/** `hash` is the SHA-256 of the file's bytes, in hex. */
export const readPolicyFile = (path: string): Decided<{ policy: Policy; hash: string }> =>
  pipe(
    readYamlFile(path, policyIn),
    E.map(({ value, hash }) => ({ policy: value, hash })),
  );
