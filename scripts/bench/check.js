/** One decision, beside three policy engines. Each peer has one engine or policy set per agent. */
import { createMongoAbility } from "@casl/ability";
import cedar from "@cedar-policy/cedar-wasm/nodejs";
import governance from "@microsoft/agent-governance-sdk";
import { figure, race, row } from "./measure.js";
import { agentsOf, companyOf, requestsOf } from "./workload.js";

const perAgent = (agents, build) => new Map(agents.map((agent) => [agent.id, build(agent)]));

function casl(agents, requests) {
  const abilities = perAgent(agents, ({ grants }) =>
    createMongoAbility(
      grants.map(({ actions, folder, max }) => ({
        action: actions,
        subject: "Item",
        conditions: {
          resource: { $regex: new RegExp(`^${folder}/`) },
          ...(max && { amount: { $lte: max } }),
        },
      })),
      { detectSubjectType: () => "Item" },
    ),
  );
  const subjects = requests.map(({ resource, args }) => ({ resource, amount: args.amount }));
  return (request, index) => abilities.get(request.agent).can(request.action, subjects[index]);
}

/** Its conditions have no prefix test, so it is handed the system and the folder ready cut. */
function microsoft(agents, requests) {
  const engines = perAgent(agents, ({ id, grants }) => {
    const rules = grants.map(({ action, folder, max }, index) => ({
      name: `g${index}`,
      ruleAction: "allow",
      condition: [
        action.endsWith("*") ? `system == '${action.slice(0, -2)}'` : `action == '${action}'`,
        `folder == '${folder}'`,
        ...(max ? [`amount <= ${max}`] : []),
      ].join(" and "),
    }));
    const engine = new governance.PolicyEngine();
    engine.loadPolicy({ name: id, agents: [id], default_action: "deny", rules });
    return engine;
  });
  const contexts = requests.map(({ action, resource, args }) => ({
    action,
    system: action.split(".")[0],
    folder: resource.slice(0, resource.lastIndexOf("/")),
    amount: args.amount,
  }));
  return ({ agent }, index) => engines.get(agent).evaluatePolicy(agent, contexts[index]).allowed;
}

function cedarWasm(agents, requests) {
  for (const { id, grants } of agents) {
    const permits = grants.map(({ actions, folder, max }) => {
      const named = actions.map((action) => `Action::"${action}"`).join(", ");
      const bound = max ? ` && context.amount <= ${max}` : "";
      return `permit(principal, action in [${named}], resource) when { context.path like "${folder}/*"${bound} };`;
    });
    cedar.preparsePolicySet(id, { staticPolicies: permits.join("\n") });
  }
  const calls = requests.map(({ agent, action, resource, args }) => ({
    principal: { type: "Agent", id: agent },
    action: { type: "Action", id: action },
    resource: { type: "Item", id: "item" },
    context: { path: resource, amount: args.amount },
    preparsedPolicySetId: agent,
    entities: [],
  }));
  return (_, index) => cedar.statefulIsAuthorized(calls[index]).response.decision === "allow";
}

const PEERS = {
  CASL: { build: casl, requests: 65_536 },
  "Microsoft agent governance SDK": { build: microsoft, requests: 4096 },
  "Cedar wasm": { build: cedarWasm, requests: 2048 },
};

const TARGETS = [
  [500, { CASL: 2, "Microsoft agent governance SDK": 20, "Cedar wasm": 100 }],
  [5000, { CASL: 2 }],
  [5, { CASL: 1 }],
];

export async function benchCheck() {
  for (const [count, targets] of TARGETS) {
    const agents = agentsOf(count);
    const requests = requestsOf(agents, 65_536);
    const { ledger } = await companyOf(agents);
    const view = await ledger.view();
    await ledger.close();
    const ours = (request) => view.check(request).verdict === "allow";
    const expected = requests.map(ours);
    const pass = (name, decide, length) => () => {
      for (let index = 0; index < length; index++) {
        if (decide(requests[index], index) !== expected[index])
          throw new Error(`${name} disagrees on request ${index}.`);
      }
    };
    for (const [name, atLeast] of Object.entries(targets)) {
      const peer = PEERS[name];
      const times = await race(9, {
        ours: pass("Grantbook", ours, requests.length),
        theirs: pass(name, peer.build(agents, requests), peer.requests),
      });
      const [own, theirs] = [
        (1000 * times.ours) / requests.length,
        (1000 * times.theirs) / peer.requests,
      ];
      row(
        `\`view.check\`, ${figure(count)} agents`,
        `${figure(own)} µs`,
        `${name}, ${figure(theirs)} µs`,
        theirs / own,
        { atLeast },
      );
    }
  }
}
