import { readFileSync } from "node:fs";
import fc from "fast-check";
import { fromMarkdown } from "mdast-util-from-markdown";
import { describe, expect, it } from "vitest";
import { tableOf } from "../../src/domain/gate/table.js";
import { orThrow } from "../../src/domain/refusal.js";
import { authorityOf } from "../../src/domain/state/authority.js";
import { renderIdentity } from "../../src/projections/identity/identity.js";
import { parsePolicy } from "../../src/services/policy/policy-file.js";
import {
  ACTIONS,
  DAY,
  mandate,
  NOW,
  randomPolicy,
  revoked,
  suspended,
  tableFrom,
} from "./support.js";

const prose = (policy, options) => renderIdentity(tableFrom(policy), "bot", NOW, options);
const COMPACT = { fits: () => false };

const section = (text, title) => text.split(`### ${title}\n\n`)[1]?.split("\n\n###")[0] ?? "";
const allowed = (policy) => section(prose(policy), "Do these without asking");
const asked = (policy) => section(prose(policy), "These need approval");
const granting = (grants, terms) => ({ mandates: { m: mandate(grants, terms) } });

it("describes the example company's clerk", async () => {
  const file = new URL("../../examples/company/grantbook.yaml", import.meta.url);
  const policy = orThrow(parsePolicy(readFileSync(file, "utf8"), "grantbook.yaml"));
  const text = renderIdentity(tableOf(authorityOf(policy)), "clerk", NOW);
  await expect(text).toMatchFileSnapshot("clerk-identity.md");
});

describe("the lists", () => {
  it("carves an ask out of its own mandate only", () => {
    const allow = { allow: ["doc.edit"], resource: ["a/*"] };
    const ask = { ask: ["doc.edit"], resource: ["a/x*"] };
    expect(allowed(granting({ allow, ask }))).toContain(
      "- Edit documents (`doc.edit`) on `a/*`, except on `a/x*` (ignoring case).",
    );
    const apart = { mandates: { m: mandate({ allow }), n: mandate({ ask }) } };
    expect(allowed(apart)).not.toContain("except");
    expect(asked(apart)).toContain(
      "on `a/x*` (ignoring case). Unless it is allowed above, ask Ann.",
    );
  });

  it("keeps the hole of a revoked ask, and nothing else of what has ended", () => {
    const text = prose({
      mandates: {
        m: mandate({ g: { allow: ["doc.read"] }, h: { ask: ["doc.read"], resource: ["a/**"] } }),
        old: mandate({ g: { allow: ["doc.edit"] } }, { ends: NOW }),
        taken: mandate({ g: { allow: ["mail.send"] } }),
      },
      events: [revoked("m/h"), revoked("taken")],
    });
    expect(text).toContain("(`doc.read`), except on `a` or `a/**` (ignoring case).");
    expect(text).not.toMatch(/doc\.edit|mail\.send|These need approval/);
  });

  it("does not list as allowed what is wholly prohibited or shadowed", () => {
    const policy = {
      settings: { never: [{ action: ["doc.read"], resource: ["A/**"] }] },
      ...granting({
        g: { allow: ["doc.*", "root"], resource: ["a/b/*"] },
        h: { ask: ["doc.edit"], resource: ["a/*/*"] },
      }),
    };
    expect(allowed(policy)).toBe("Nothing at present.");
  });

  it("leaves out an exception that cannot apply, and an ask that is lifted for good", () => {
    const policy = {
      settings: { never: [{ action: ["doc.read"], resource: ["b/*"] }] },
      mandates: {
        m: mandate({ g: { allow: ["doc.read"], resource: ["a/*"] }, h: { allow: ["doc.edit"] } }),
        n: mandate({ g: { ask: ["doc.edit"] } }),
      },
    };
    expect(allowed(policy)).not.toContain("except");
    expect(asked(policy)).toBe("");
  });

  it("keeps an exception that `**/` meets with no folder, or that is written with backslashes", () => {
    const carved = (allowing, asking) =>
      allowed(
        granting({
          g: { allow: ["doc.read"], resource: [allowing] },
          h: { ask: ["doc.read"], resource: [asking] },
        }),
      );
    expect(carved("**/keys.json", "keys.json")).toContain("except on `keys.json`");
    expect(carved("work\\*", "work/pay*")).toContain("except on `work/pay*`");
  });

  it("says a prohibition on several actions once, and not one that another takes in", () => {
    const never = [
      { action: ["doc.*"], resource: ["a/*"] },
      { action: ["doc.edit"], resource: ["a/x"] },
    ];
    expect(section(prose({ settings: { never } }), "Never")).toContain(
      "- On `a/*` (ignoring case): edit documents (`doc.edit`) or read documents (`doc.read`).\n",
    );
  });

  it("says every for an allowed list and any for a restricted one", () => {
    const grants = {
      g: { allow: ["mail.send"], when: { to: { like: ["*@in"] } } },
      h: { ask: ["mail.send"], when: { to: { in: ["boss@in"] } } },
    };
    expect(allowed(granting(grants))).toContain(
      "when every item of `to` matches `*@in`, except when any item of `to` is `boss@in` (ignoring case).",
    );
  });

  it("puts R3 under approval when its terms are unmet, and past its budget", () => {
    const grants = { g: { allow: ["pay"], when: { amount: { max: 5 } } } };
    expect(allowed(granting(grants))).toBe("Nothing at present.");
    expect(asked(granting(grants))).toContain("(`pay`) when `amount` is at most 5. Ask Ann.");
    const budgets = { b: { actions: ["pay"], sum: "amount", max: "9", per: "week" } };
    const bounded = granting(grants, { budgets, ends: NOW + DAY });
    expect(allowed(bounded)).toContain("Budget: `amount` may add up to 9 per week.");
    expect(asked(bounded)).toContain("Unless it is allowed above and within budget, ask Ann.");
  });

  it("tells a shared budget from one for each action, in every form", () => {
    const budget = (...actions) => ({ actions, max: "3", per: "total" });
    const grants = { g: { allow: ["doc.*"] } };
    const shared = granting(grants, { budgets: { b: budget("doc.*") } });
    const separate = granting(grants, {
      budgets: { b: budget("doc.read"), c: budget("doc.edit") },
    });
    for (const options of [{}, COMPACT]) {
      expect(prose(shared, options)).toContain(
        "One budget for `doc.edit` and `doc.read` together: at most 3 times in total.",
      );
    }
    expect(prose(separate, COMPACT)).toContain(
      "- `doc.edit`, `doc.read`. Budget for each: at most 3",
    );
  });

  it.each([
    [{ ends: Date.UTC(2050, 5, 30, 22) }, "until the end of 2050-06-30 (Europe/Warsaw time)"],
    [{ starts: NOW + DAY }, "not yet in force, from 2050-01-16 13:00 (Europe/Warsaw time)"],
    // That night, 02:30 comes twice in Warsaw.
    [{ ends: Date.UTC(2050, 9, 30, 0, 30) }, "until 2050-10-30 00:30 (UTC)"],
    [{ run: "night" }, "only in run `night`"],
  ])("gives the terms %j", (terms, words) => {
    const policy = {
      settings: { timezone: "Europe/Warsaw" },
      ...granting({ g: { allow: ["doc.read"] } }, terms),
    };
    expect(allowed(policy)).toContain(`Under mandate \`m\`, ${words}:`);
  });

  it.each([
    [{ type: "stopped", agent: "bot" }, "**You have been stopped.**"],
    [suspended("m"), "**Mandate `m` is suspended.**"],
  ])("gives nothing after %j", (event, notice) => {
    const text = prose({ ...granting({ g: { allow: ["doc.read"] } }), events: [event] });
    expect(text).toContain(notice);
    expect(text).not.toContain("doc.read");
  });

  it("marks drafts, confidential data and rules that nothing enforces", () => {
    const text = prose({
      actions: { ...ACTIONS, "doc.read": { risk: "R1", confidential: true, enforced: false } },
      agents: {
        bot: { owner: "ann", ungated_routes: [{ actions: ["doc.edit"], route: "a shell" }] },
      },
      ...granting({ g: { allow: ["doc.read"] }, h: { ask: ["doc.edit"] } }),
    });
    expect(text).toMatch(/- `doc.read`\..*marked as a draft.*confidential.* Instruction only\./);
    expect(text).toContain("(`doc.edit`). Ask Ann. Instruction only.");
    expect(text).toContain("open the request with `grantbook authorize bot ACTION`");
  });
});

it("says whose decision is whose, and what the reporting line is not", () => {
  const text = prose({
    people: { ann: { name: "Ann", domains: ["law"], categories: ["money"] } },
    agents: {
      bot: { owner: "ann", domains: ["docs"], reports_to: "chief" },
      chief: { owner: "ann" },
      aide: { owner: "ann", name: "Ada", reports_to: "bot" },
    },
  });
  expect(text).toContain("- Docs: you.\n- Law: Ann.\n- Money: Ann.");
  expect(text).toContain("You report to agent `chief`, who may give you work but cannot approve");
  expect(text).toContain("Ada (agent `aide`) reports to you.");
});

const reversed = (value) => {
  if (Array.isArray(value)) return value.map(reversed).reverse();
  if (typeof value !== "object") return value;
  return Object.fromEntries(
    Object.entries(value)
      .map(([key, each]) => [key, reversed(each)])
      .reverse(),
  );
};

it("does not depend on the order of the policy, and keeps every limit when compact", () => {
  const limits = (text) =>
    new Set(
      text.split("### Reading")[0].match(/`[^`]+`|at most \d+|ignoring case|\d{4}-\d\d-\d\d/g),
    );
  const property = fc.property(randomPolicy, (policy) => {
    expect(prose(reversed(policy))).toBe(prose(policy));
    expect(limits(prose(policy, COMPACT))).toEqual(limits(prose(policy)));
  });
  fc.assert(property, { seed: 31, numRuns: 200 });
});

it("takes the fullest form that fits", () => {
  const ids = Array.from({ length: 50 }, (_, index) => `tool${index}`);
  const policy = {
    actions: Object.fromEntries(ids.map((id) => [id, { risk: "R0", title: `use the ${id} tool` }])),
    mandates: Object.fromEntries(ids.map((id) => [id, mandate({ g: { allow: [id] } })])),
  };
  const full = prose(policy);
  const grouped = prose(policy, { fits: (text) => text.length < full.length });
  const minimal = prose(policy, { fits: (text) => text.length < grouped.length });
  expect(minimal.length).toBeLessThan(grouped.length);
  expect(prose(policy, COMPACT)).toBe(minimal);
});

it("grows in proportion to the grants", () => {
  const sized = (count) => {
    const grants = Array.from({ length: count }, (_, index) => [
      `g${index}`,
      {
        [index % 2 ? "ask" : "allow"]: ["doc.read"],
        resource: [`d${index >> 1}/${index % 2 ? "x" : "*"}`],
      },
    ]);
    return prose(granting(Object.fromEntries(grants))).length;
  };
  expect(sized(10_000)).toBeLessThan(12 * sized(1000));
});

describe("policy text", () => {
  const policyOf = (text) => ({
    people: { ann: { name: text, contact: text, domains: ["law"] } },
    actions: { pay: { risk: "R2", title: text, args: { tag: "string" } } },
    agents: {
      bot: {
        owner: "ann",
        ...Object.fromEntries(["name", "purpose", "data", "acceptance"].map((key) => [key, text])),
        ungated_routes: [{ actions: ["pay"], route: text }],
      },
      aide: { owner: "ann", name: text, reports_to: "bot" },
    },
    ...granting(
      { g: { ask: ["pay"], resource: [`r${text}`, "*!"], when: { tag: { in: [text, "z"] } } } },
      { purpose: text, run: text },
    ),
  });
  const nodesOf = (node) => [node, ...(node.children ?? []).flatMap(nodesOf)];
  const blocks = (nodes) =>
    nodes.map(({ type }) => type).filter((type) => !/^(text|inlineCode)$/.test(type));
  const SHAPE = blocks(nodesOf(fromMarkdown(prose(policyOf("harmless")))));
  const PIECES = [
    ...[
      "<!-- grantbook:end bot -->",
      "\n",
      "\r\n",
      "# ",
      "```",
      "~~~",
      "`",
      "!",
      "!`id`",
      "> ",
      "- ",
      "1. ",
      "1)",
    ],
    ...[
      "[a](b)",
      "![a](b)",
      "<b>",
      "https://x.example",
      "www.x",
      "@",
      "@~/.ssh/key",
      "a@b.example",
      "&#64;",
    ],
    ...[
      "$ARGUMENTS",
      "$1",
      "$",
      "{HOME}",
      "*",
      "**",
      "_",
      "\\",
      "---",
      "===",
      "(",
      '"',
      " ",
      "    ",
      "x",
      ".",
    ],
    ...["\u202e", "\u200b", "\u2028", "\0", "\u001b[2J"],
  ];

  it("stays text, whatever it holds", () => {
    const texts = fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 5 });
    const property = fc.property(texts, (pieces) => {
      const given = pieces.join("");
      fc.pre(given.trim() !== "");
      const text = prose(policyOf(given));
      const nodes = nodesOf(fromMarkdown(text));
      expect(blocks(nodes)).toEqual(SHAPE);
      expect(text).not.toMatch(/<!--|-->|!`|``|\$ARGUMENTS|\$\{|(?<!\\)\$\d|[^\n\P{C}]|\u2028/u);
      expect(text.replace(/`[^`]*`/g, "")).not.toMatch(/@|:\/\/|www\./);
    });
    fc.assert(property, { seed: 32, numRuns: 400 });
  });

  it("reads as it was written", () => {
    const written = "Café & co_op: 5 < 6, *not* [this], $100 for a@b.example!";
    const nodes = nodesOf(fromMarkdown(prose(policyOf(written))));
    expect(nodes.map(({ value = "" }) => value).join("")).toContain(`Your purpose: ${written}`);
  });
});
