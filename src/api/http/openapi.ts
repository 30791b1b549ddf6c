/** The OpenAPI document, from the routes' own codecs. */
import { isObject, type JsonSchema, TEXT_SCHEMA } from "../../domain/codec.js";
import { VERSION } from "../../domain/version.js";
import type { Route } from "./route.js";
import { Problem } from "./shapes.js";

/** A codec's schema also covers what people type into a policy. A program sends the plain form. */
function plainForm(schema: JsonSchema): JsonSchema {
  const { anyOf, ...rest } = schema;
  if (schema.type === TEXT_SCHEMA.type) return { ...schema, type: "string" };
  if (!Array.isArray(anyOf)) return schema;
  const [first, second] = anyOf;
  if (second.items === first) return { ...rest, ...second };
  if (second.pattern === undefined) return schema;
  return { ...rest, ...(first.enum && { type: "string" }), ...first };
}

class Components {
  readonly schemas: Record<string, unknown> = {};

  /** One with a title is listed once, and referred to. Later versions may add to any answer. */
  refer(value: unknown, isOpen: boolean): unknown {
    if (Array.isArray(value)) return value.map((each) => this.refer(each, isOpen));
    if (!isObject(value)) return value;
    const parts = Object.entries(plainForm(value))
      .filter(([key, part]) => !(isOpen && key === "additionalProperties" && part === false))
      .map(([key, part]) => [key, this.refer(part, isOpen)]);
    if (typeof value.title !== "string") return Object.fromEntries(parts);
    this.schemas[value.title] = Object.fromEntries(parts);
    return { $ref: `#/components/schemas/${value.title}` };
  }

  content(media: string, { schema }: { readonly schema: JsonSchema }, isOpen: boolean) {
    return { content: { [media]: { schema: this.refer(schema, isOpen) } } };
  }
}

function parametersOf({ path, query }: Route, components: Components) {
  const { properties = {}, required = [] } = (query?.schema ?? {}) as {
    properties?: Record<string, JsonSchema>;
    required?: string[];
  };
  const inPath = /\{(\w+)\}/.exec(path)?.[1];
  return [
    ...(inPath ? [{ name: inPath, in: "path", required: true, schema: { type: "string" } }] : []),
    ...Object.entries(properties).map(([name, schema]) => ({
      name,
      in: "query",
      required: required.includes(name),
      description: schema.description,
      schema: components.refer(schema, false),
    })),
  ];
}

function operationOf(route: Route, components: Components) {
  const { method, path, summary, roles, body, output } = route;
  const media = "media" in route ? route.media : "application/json";
  return {
    operationId: `${method}${path.replace(/\W+(\w?)/g, (_, letter) => letter.toUpperCase())}`,
    summary,
    security: roles === "anyone" ? [] : roles.map((role) => ({ bearer: [role] })),
    parameters: parametersOf(route, components),
    requestBody: body && { required: true, ...components.content("application/json", body, false) },
    responses: {
      200: { description: summary, ...components.content(media, output, true) },
      default: {
        description: "A problem (RFC 9457)",
        ...components.content("application/problem+json", Problem, true),
      },
    },
  };
}

export function openApiOf(routes: readonly Route[]): Record<string, unknown> {
  const components = new Components();
  const paths: Record<string, Record<string, unknown>> = {};
  for (const route of routes) {
    const path = `/v1${route.path}`;
    paths[path] = { ...paths[path], [route.method]: operationOf(route, components) };
  }
  const description = "A token from `grantbook token create`, or a person's signed session.";
  return {
    openapi: "3.1.0",
    info: {
      title: "Grantbook",
      version: VERSION,
      license: { name: "Apache-2.0", identifier: "Apache-2.0" },
    },
    servers: [{ url: ".." }],
    paths,
    components: {
      schemas: components.schemas,
      securitySchemes: { bearer: { type: "http", scheme: "bearer", description } },
    },
  };
}
