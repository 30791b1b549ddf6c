import type { Action, ArgumentType } from "./policy.js";

export interface Parameter {
  readonly name: string;
  readonly type: ArgumentType;
  readonly optional: boolean;
}

/** Only these enter the chain, so only these can be named by conditions and budgets. */
export const isRecorded = (type: ArgumentType): boolean =>
  type === "string" || type === "number" || type === "boolean" || type === "string[]";

/** Nothing, if the action does not declare its arguments. */
export const parametersOf = (action: Action): Parameter[] | undefined =>
  action.args &&
  Object.entries(action.args).map(([name, declared]) => ({
    name,
    type: declared.replace("?", "") as ArgumentType,
    optional: declared.endsWith("?"),
  }));

/** Literal text at the even places, and the names that stood in braces at the odd ones. */
export const splitTemplate = (template: string): string[] => template.split(/\{([^\s{}"]+)\}/);

export const placeholdersOf = (template: string): string[] =>
  splitTemplate(template).filter((_, index) => index % 2 === 1);

/** A catalogue entry, in the form that the gate reads. */
export interface CatalogueEntry {
  readonly id: string;
  readonly definition: Action;
  readonly parameters: readonly Parameter[] | undefined;
  readonly template: readonly string[] | undefined;
}

export const catalogueEntry = (id: string, definition: Action): CatalogueEntry => ({
  id,
  definition,
  parameters: parametersOf(definition),
  template: definition.resource === undefined ? undefined : splitTemplate(definition.resource),
});

export const typeOf = (action: CatalogueEntry, argument: string): ArgumentType | undefined =>
  action.parameters?.find(({ name }) => name === argument)?.type;
