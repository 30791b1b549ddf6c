import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { openCompany } from "../support/company.js";
import { openWorks, policyWith, SECRET } from "./support.js";

const env = { env: "NAME" };
const channel = (channels) => ({ notify: { tom: channels } });
const webhook = (url, secret = env) => channel({ webhook: { url, secret } });
const telegram = (fields) => channel({ telegram: { token: env, chat: "12", ...fields } });

test("a policy that would put a secret in the chain, or send one in the clear, is refused", async () => {
  const { amend } = await openWorks();
  for (const [change, words] of [
    [webhook("https://ops.example", SECRET), "This is a secret"],
    [webhook("https://ops.example", { env: "whsec_hunter2" }), "not the name of an environment"],
    [webhook("https://ann:hunter2@ops.example"), "no credentials"],
    [webhook("https://ops.example/?token=hunter2"), "no credentials"],
    [webhook("https://hooks.slack.com/services/T0/B0/hunter2"), "no credentials"],
    [webhook("ops.example/hook"), "not an HTTP address"],
    [channel({ slack: { url: "https://chat.example/hunter2" } }), "This is a secret"],
    [telegram({ token: { env: "123:hunter2" } }), "not the name of an environment"],
    [telegram({ api: "http://bots.example" }), "https://host"],
    [telegram({ api: "https://bots.example/bot123:hunter2" }), "no credentials"],
    [telegram({ chat: "my phone" }), "not a chat"],
    [channel({}), "This is empty"],
    [{ watches: { inbox: { every: "5m", agent: "bto" } } }, 'no agent "bto"'],
    [{ watches: { inbox: { every: 5 } } }, "with its unit"],
  ]) {
    const { message } = await amend(change).catch((error) => error);
    expect(message).toContain(words);
    expect(message).not.toMatch(/hunter2|whsec_/);
  }
});

test("plan shows changes to channels and watches", async () => {
  const watches = { inbox: { every: "5m" }, backup: { every: "1d" } };
  const works = await openWorks({ live: true, watches, ...webhook("https://ops.example") });
  works.writePolicy(
    policyWith({
      watches: { inbox: { every: "1h" }, feed: { every: "30s", agent: "bot" } },
      ...webhook("https://else.example"),
    }),
  );
  const { changes } = (await works.cli("plan", "--json")).json;
  expect(changes.map(({ widens, sentence }) => [widens, sentence])).toEqual([
    [true, "Watch backup is removed."],
    [false, 'Watch feed is added, with agent "bot" and every 30s.'],
    [true, "Watch inbox now has every 1h (before: 5m)."],
    [true, expect.stringMatching(/^Person tom now has notify .*else\.example.*ops\.example/)],
  ]);
});

test("the pages' examples apply", async () => {
  const example = (page) => /```yaml\n(.*?)```/s.exec(readFileSync(`docs/${page}.md`, "utf8"))[1];
  const policy = `${example("notifications")}${example("jobs")}agents: { clerk: { owner: ines } }`;
  const { json } = await (await openCompany({ policy })).cli("jobs", "--json");
  expect(json.map(({ name }) => name)).toEqual([
    "notify/ines/webhook",
    "notify/ines/slack",
    "notify/ines/telegram",
    "inbox-poller",
  ]);
});
