/** Four invented weeks at the example bookshop, which end with a morning's inbox. */
import { appendFileSync, cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { initLedger, type Ledger, type Operation, type Signatory } from "../src/api/library.js";
import { DAY, HOUR, MINUTE } from "../src/domain/policy/values.js";

const DAYS = 28;
const BOOKS = ["persuasion", "middlemarch", "stoner", "kindred", "beloved", "dune", "rebecca"];

const WATCH = `
watches:
  supplier-feed: { every: 1d, agent: scout, purpose: Fetch the suppliers' new titles }
`;

const refund = (order: number, amount: number): Operation => ({
  agent: "clerk",
  action: "order.refund",
  args: { order: `${order}`, amount, currency: "EUR" },
});

const mail = (to: string, subject: string, body: string): Operation => ({
  agent: "clerk",
  action: "mail.send",
  args: { to: [to], subject, body: `${body}\n\nClara at Tidewater Books` },
});

interface Shop {
  readonly dir: string;
  readonly ledger: Ledger;
  readonly ines: Signatory;
  readonly tom: Signatory;
  /** The same sequence on every run: a whole number below `limit`. */
  roll(limit: number): number;
  wait(milliseconds: number): void;
}

/** Does it as an agent would, and has the tool's own look at the system say what happened. */
async function work(shop: Shop, operation: Operation, isChecked = true) {
  shop.wait((2 + shop.roll(14)) * MINUTE);
  const readback = isChecked ? () => operation.args : undefined;
  return shop.ledger.run(operation, { execute: () => undefined, readback });
}

async function draftReview(shop: Shop, book: string, written?: string) {
  const args = { path: `drafts/${book}.md`, content: `DRAFT: Why we keep coming back to ${book}.` };
  const execute = () => writeFileSync(join(shop.dir, args.path), written ?? args.content);
  await shop.ledger.run({ agent: "scribe", action: "review.draft", args }, { execute, wait: 0 });
}

async function ordinaryDay(shop: Shop, day: number) {
  const { ledger, roll } = shop;
  const pace = day % 7 > 4 ? 2 : 4 + Math.floor(day / 7) + roll(4);
  for (let turn = 0; turn < pace; turn++) {
    const isbn = `978014${1_000_000 + roll(999_999)}`;
    await work(shop, { agent: "clerk", action: "stock.update", args: { isbn, count: roll(12) } });
    if (roll(3) === 0)
      await work(shop, { agent: "scout", action: "stock.read", resource: `books/${isbn}` }, false);
    if (roll(3) === 0) await draftReview(shop, BOOKS[roll(BOOKS.length)] as string);
  }
  await work(shop, refund(1000 + day, 8 + roll(25)));
  if (roll(5) === 0) {
    const wish = { agent: "scout", action: "wishlist.add", resource: `titles/${day}` };
    await ledger.finish((await ledger.authorize(wish)).operationId, { status: "failed" });
  }
  if (roll(6) === 0)
    await work(shop, {
      agent: "clerk",
      action: "stock.update",
      args: { isbn: "rare-7", count: 0 },
    });
  if (roll(DAYS) > day / 2 + 4) return;
  const large = refund(1100 + day, 45 + roll(40));
  const { requestId = "" } = await ledger.authorize(large);
  shop.wait(25 * MINUTE);
  await (roll(2) ? shop.ines : shop.tom).approve(requestId);
  await work(shop, large);
}

async function thisMorning(shop: Shop) {
  const { ledger, tom, wait } = shop;
  await work(shop, refund(1201, 32));
  await work(shop, refund(1202, 18.5));
  await draftReview(shop, "emma", "TODO");
  const { operationId } = await ledger.authorize(refund(1203, 24));
  await ledger.finish(operationId, { status: "unknown", error: "The payment provider timed out." });
  wait(20 * MINUTE);
  await ledger.authorize(
    mail(
      "helena@example.com",
      "Your copy of Middlemarch",
      "Dear Helena,\n\nI am sorry that your copy arrived with a torn jacket. A new one leaves us today, and you are welcome to keep the first.",
    ),
  );
  wait(35 * MINUTE);
  await ledger.authorize(refund(1204, 65));
  wait(15 * MINUTE);
  const removal = { agent: "clerk", action: "stock.delete", resource: "books/9780000000194" };
  await tom.approve((await ledger.authorize(removal)).requestId ?? "");
  await ledger.escalate({
    agent: "scribe",
    question: "A publisher offers us an early copy in return for a review. May I accept?",
    category: "client-commitment",
  });
  wait(20 * MINUTE);
  await ledger.escalate({
    agent: "scout",
    question: "Is there room in this quarter for a shelf of poetry in translation?",
    domain: "finance",
  });
}

/** Founds the ledger in `dir`, and gives the code by which Inês enrols a browser. */
export async function liveAMonth(dir: string, home: string): Promise<string> {
  cpSync("examples/company", dir, { recursive: true });
  mkdirSync(join(dir, "drafts"));
  appendFileSync(join(dir, "grantbook.yaml"), WATCH);
  appendFileSync(join(dir, "agents/clerk/AGENTS.md"), "\nAlways ask before you refund orders.\n");
  const end = Date.now();
  let [now, seed] = [end - (DAYS + 1) * DAY, 7];
  const ledger = await initLedger({
    dir,
    home,
    owner: "ines",
    passphrase: false,
    clock: () => now,
  });
  const ines = await ledger.signAs("ines");
  await ines.apply();
  await ledger.enrol((await ines.invite("tom")).code, { passphrase: false });
  const shop: Shop = {
    dir,
    ledger,
    ines,
    tom: await ledger.signAs("tom"),
    roll(limit) {
      seed = (seed * 48_271) % 2_147_483_647;
      return seed % limit;
    },
    wait(milliseconds) {
      now += milliseconds;
    },
  };
  for (let day = 0; day < DAYS; day++) {
    now = end - (DAYS - day) * DAY - 2 * HOUR;
    await ordinaryDay(shop, day);
  }
  now = end - 150 * MINUTE;
  await thisMorning(shop);
  now = end;
  const { code } = await ines.invite("ines");
  await ledger.close();
  return code;
}
