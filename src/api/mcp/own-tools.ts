/** What an agent can ask of Grantbook about itself. Nothing here approves, signs or settles. */

import { type Codec, isObject, scalar, string, struct } from "../../domain/codec.js";
import { readCall } from "../../domain/gate/call.js";
import type { Caller } from "../../domain/gate/gate.js";
import { readInput } from "../../domain/input.js";
import { Category } from "../../domain/policy/policy.js";
import { GrantbookError, messageOf, orThrow } from "../../domain/refusal.js";
import { quoted } from "../../domain/text.js";
import { renderIdentity } from "../../projections/identity/identity.js";
import { grantsOf, prohibitionsOf } from "../../projections/permissions/permissions.js";
import type { Enquiries } from "../../services/operations/enquiries.js";
import type { Gateway } from "../../services/operations/gateway.js";
import { asPlainJson } from "./exact-json.js";
import { CODE, type Fields, type Incoming, type Peer, RpcError } from "./peer.js";
import {
  complete,
  IMPLEMENTATION,
  LEGACY,
  META,
  MODERN,
  notOffered,
  readToolCall,
  subscription,
  textBlock,
  toolError,
  UNCACHED,
  versionOf,
} from "./protocol.js";

const UNSUPPORTED_VERSION = -32022;

const OFFER = {
  capabilities: { tools: {} },
  instructions:
    "Grantbook holds your authority. Call my_grants or check before you ask a person for permission, and escalate for a decision that is not yours. Nothing here can approve a request.",
};

// Some models take only one type for a parameter, and only an `enum` for a choice.
const text = (about: string) => scalar<string>("text", string.is, { type: "string" }).about(about);

const operationFields = {
  resource: text("What it would act on, if the arguments do not say."),
  args: scalar<Fields>("an object", isObject, { type: "object" }).about("Its arguments."),
};
const action = text("An action's id, as my_grants gives it.");

const tool = <Input>(
  description: string,
  codec: Codec<Input>,
  answer: (input: Input) => Promise<object>,
) => ({
  description,
  inputSchema: codec.schema,
  answer: (given: unknown) => answer(orThrow(readInput("arguments", codec, given))),
});

function toolsFor(gateway: Gateway & Enquiries, { agent, run }: Caller) {
  const own = <View extends { agent: string }>(view: View, id: string): View => {
    if (view.agent === agent) return view;
    throw new GrantbookError("not_found", `${quoted(id)} is not yours.`);
  };
  return new Map(
    Object.entries({
      my_grants: tool(
        "What you may do without asking, what needs approval, and what you must never do, as of now.",
        struct({}),
        async () => {
          const { table, now } = await gateway.head();
          return {
            identity: renderIdentity(table, agent, now),
            grants: grantsOf(table, agent, now),
            prohibitions: prohibitionsOf(table, agent),
          };
        },
      ),
      check: tool(
        "Whether an operation would be allowed now. It does nothing, and opens no request.",
        struct({ action }, operationFields),
        (operation) => gateway.check(orThrow(readCall({ ...operation, agent, run }))),
      ),
      request_status: tool(
        "What has become of one of your requests for approval, and the operation to retry.",
        struct({ id: text("Such as req-12.") }),
        async ({ id }) => own(await gateway.request(id), id),
      ),
      escalate: tool(
        "Put a question to whoever holds the decision. It tells you if that is you. An answer grants nothing.",
        struct(
          { question: text("What is to be decided, and what you would do.") },
          {
            operation: struct({ action }, operationFields).about("The operation in question."),
            domain: text("The area that it falls in."),
            category: text(`One of ${Category.name}.`),
          },
        ),
        ({ operation, ...question }) =>
          gateway.escalate({ ...question, agent, operation: operation && { ...operation, run } }),
      ),
      escalation_status: tool(
        "The answer to one of your escalations, if it has come.",
        struct({ id: text("Such as esc-12.") }),
        async ({ id }) => own(await gateway.escalation(id), id),
      ),
    }),
  );
}

async function called(tools: ReturnType<typeof toolsFor>, params: Fields): Promise<Fields> {
  const { name, args } = readToolCall(params);
  const found = tools.get(name);
  if (found === undefined) throw new RpcError(CODE.params, `There is no tool ${quoted(name)}.`);
  try {
    // Some models give null for every parameter that they leave out.
    const given = Object.entries(args).filter(([, value]) => value !== null);
    const answer = await found.answer(asPlainJson(Object.fromEntries(given)));
    const prose = "identity" in answer ? String(answer.identity) : JSON.stringify(answer);
    return complete(params, { content: [textBlock(prose)], structuredContent: answer });
  } catch (error) {
    return toolError(params, messageOf(error));
  }
}

export async function serveOwnTools(
  gateway: Gateway & Enquiries,
  caller: Caller,
  client: Peer,
  stopped: Promise<unknown>,
): Promise<void> {
  const tools = toolsFor(gateway, caller);
  const list = [...tools].map(([name, { description, inputSchema }]) => ({
    name,
    description,
    inputSchema,
    annotations: { readOnlyHint: name !== "escalate", destructiveHint: false },
  }));
  function request(incoming: Incoming): Fields | Promise<Fields> {
    const { method, params } = incoming;
    const requested = versionOf(params) ?? MODERN;
    if (requested !== MODERN) {
      const data = { supported: [MODERN], requested };
      throw new RpcError(UNSUPPORTED_VERSION, "Unsupported protocol version.", data);
    }
    switch (method) {
      case "initialize": {
        const protocolVersion = LEGACY.find((each) => each === params.protocolVersion) ?? LEGACY[0];
        return { ...OFFER, protocolVersion, serverInfo: IMPLEMENTATION };
      }
      case "server/discover": {
        const _meta = { [META.server]: IMPLEMENTATION };
        return complete(params, { ...OFFER, supportedVersions: [MODERN], _meta }, UNCACHED);
      }
      case "ping":
        return complete(params, {});
      case "tools/list":
        return complete(params, { tools: list }, UNCACHED);
      case "tools/call":
        return called(tools, params);
      case "subscriptions/listen":
        return subscription(client, incoming);
      default:
        throw notOffered(method);
    }
  }
  const invalid = (error: RpcError) => client.fail(null, error);
  await Promise.race([client.listen({ request, notification() {}, invalid }), stopped]);
  client.close("The server was closed.");
  await client.idle();
}
