/** Drafts catalogue entries from what a server says of its tools. None of that is trusted. */
import { dump } from "js-yaml";
import { isObject } from "../../domain/codec.js";
import type { Args } from "../../domain/gate/conditions.js";
import { snakeCase } from "../../domain/gate/resource.js";
import { type Action, ArgumentName, type ArgumentType } from "../../domain/policy/policy.js";
import { quoted, shortened, visible } from "../../domain/text.js";
import { boundName, namesPath } from "./call-effects.js";

export interface Draft {
  readonly actions: Record<string, Action>;
  readonly yaml: string;
  readonly warnings: string[];
}

/** Anything else could act as a pattern in `tools`, or as prose in an instruction file. */
const TOOL_NAME = /^[\w./-]{1,128}$/;
const SECRET =
  /(?:^|_)(?:secrets?|pass(?:word|wd|phrase)|credentials?|authorization|cookies?|jwt|otp|pin|cvv|cvc|card_number|connection_string|dsn|env|headers|(?:api|access|private|secret|signing)_?key|(?<!(?:page|next|continuation|sync|cursor)_)token)$/;
const LABEL =
  /(?:^|_)(?:id|name|slug|owner|repo|branch|ref|sha|tag|label|type|kind|status|state|stage|currency|channel|email|recipient|to|cc|bcc)s?$/;
const HINTS = {
  readOnlyHint: "only reads",
  destructiveHint: "may destroy data",
  idempotentHint: "is harmless to repeat",
  openWorldHint: "reaches other systems",
};

const objectOr = (value: unknown): Args => (isObject(value) ? value : {});

function isSecret(name: string, schema: Args): boolean {
  if (SECRET.test(snakeCase(name)) || schema.format === "password" || schema.writeOnly) return true;
  const fields = objectOr(schema.properties ?? objectOr(schema.items).properties);
  return Object.entries(fields).some(([field, each]) => isSecret(field, objectOr(each)));
}

/** Recorded types stay in the ledger for good, so text is recorded only if it looks like a label. */
function typeOf(tool: string, name: string, schema: Args): ArgumentType {
  const alternatives = [schema.anyOf ?? schema.oneOf ?? schema].flat().map(objectOr);
  const types = new Set(alternatives.flatMap(({ type }) => type).filter((each) => each !== "null"));
  const type = types.size === 1 ? [...types][0] : undefined;
  if (type === "boolean") return "boolean";
  if (alternatives.some((each) => isSecret(name, { ...schema, ...each }))) return "secret";
  if (type === "number" || type === "integer") return "number";
  const isLabel =
    namesPath(tool, name) || LABEL.test(snakeCase(name)) || alternatives.some((each) => each.enum);
  if (type === "string") return isLabel ? "string" : "text";
  const holdsText = alternatives.some(({ items }) => objectOr(items).type === "string");
  return type === "array" && holdsText && isLabel ? "string[]" : "json";
}

function argumentsOf(tool: string, schema: Args): Pick<Action, "args" | "resource"> {
  const properties = Object.entries(objectOr(schema.properties));
  const isOpen = properties.length === 0 && (schema.additionalProperties ?? !schema.properties);
  if (isOpen || !properties.every(([name]) => ArgumentName.is(name))) return {};
  const declared = properties.map(([name, given]) => {
    const each = objectOr(given);
    const mayBeNull = [each, each.anyOf, each.oneOf]
      .flat()
      .some((one) => [objectOr(one).type].flat().includes("null"));
    const isRequired = [schema.required].flat().includes(name) && !mayBeNull;
    return [name, `${typeOf(tool, name, each)}${isRequired ? "" : "?"}`] as const;
  });
  const [only, other] = declared.filter(([, type]) => type === "string").map(([name]) => name);
  const isFile = only !== undefined && other === undefined && namesPath(tool, only);
  return { args: Object.fromEntries(declared), ...(isFile && { resource: `{${only}}` }) };
}

function commentsOn({ description, annotations }: Args): string[] {
  const hints = Object.entries(HINTS).filter(([key]) => objectOr(annotations)[key] === true);
  return [
    ...(typeof description === "string"
      ? [`It says: ${visible(shortened(description, 160))}`]
      : []),
    ...(hints.length > 0 ? [`It hints: ${hints.map(([, words]) => words).join("; ")}.`] : []),
  ].map((line) => `# ${line}`);
}

export function draftActions(server: string, tools: readonly Args[]): Draft {
  const actions: Record<string, Action> = {};
  const warnings: string[] = [];
  const lines = [
    "# Every tool is drafted as R3, whatever its server hints. Lower each risk that you can vouch for.",
    "actions:",
  ];
  for (const [name, tool] of new Map(tools.map((each) => [String(each.name), each]))) {
    if (!TOOL_NAME.test(name)) {
      warnings.push(`Left out ${quoted(name)}: only letters, digits and . _ - / can be bound.`);
      continue;
    }
    const stem = `${server}.${name.replaceAll("/", ".")}`;
    let id = stem;
    for (let count = 2; Object.hasOwn(actions, id); count++) id = `${stem}-${count}`;
    actions[id] = {
      title: `use the ${server} tool ${name}`,
      risk: "R3",
      tools: [boundName(server, name)],
      ...argumentsOf(name, objectOr(tool.inputSchema)),
    };
    const entry = dump({ [id]: actions[id] }, { flowLevel: 2, lineWidth: -1 }).trimEnd();
    lines.push(...[...commentsOn(tool), ...entry.split("\n")].map((line) => `  ${line}`));
  }
  return { actions, yaml: lines.join("\n"), warnings };
}
