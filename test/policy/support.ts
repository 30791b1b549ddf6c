import { dump } from "js-yaml";
import { orThrow } from "../../src/domain/refusal.js";
import { parsePolicy } from "../../src/services/policy/policy-file.js";

export const read = (text) => orThrow(parsePolicy(text, "grantbook.yaml"));

/** `LINE:COLUMN: message` for each error; none for a sound policy. */
export function errorsIn(text) {
  const result = parsePolicy(text, "grantbook.yaml");
  if (result._tag === "Right") return [];
  return result.left.details.map(({ line, column, message }) => `${line}:${column}: ${message}`);
}

const ACTIONS = {
  "doc.read": { risk: "R0" },
  "doc.edit": { risk: "R1", args: { id: "string", body: "text" }, resource: "docs/{id}.md" },
  "pay.refund": { risk: "R3", args: { amount: "number", currency: "string", rush: "boolean?" } },
  "pay.note": { risk: "R1", args: { tags: "string[]" } },
  "admin.grant": { risk: "R4" },
};

/** A sound policy. Each option is YAML text, put in one place of it. */
export const policy = ({
  top = "",
  action = "risk: R1",
  agent = "name: Bot",
  mandate = "purpose: Help",
  grant = "allow: doc.read",
} = {}) => `people:
  ann: { admin: true, categories: money }
  bob: { domains: finance }
actions:
  extra: { ${action} }
${dump(ACTIONS, { flowLevel: 1 }).replace(/^(?=.)/gm, "  ")}agents:
  bot: { owner: ann, ${agent} }
mandates:
  work:
    agent: bot
    ${mandate}
    grants:
      one: { ${grant} }
${top}
`;

export const grantIn = (text) => read(text).mandates.get("work").grants.one;
