/** A whole durable decision, beside a bare durable append. */
import { eventOf, openEmmett } from "./emmett.js";
import { figure, race, row } from "./measure.js";
import { agentsOf, companyOf, requestsOf } from "./workload.js";

const ROUNDS = 7;

async function compare(work, callers, count, atLeast) {
  const agents = agentsOf(50);
  const { ledger } = await companyOf(agents);
  const view = await ledger.view();
  const emmett = openEmmett();
  const rounds = Array.from({ length: ROUNDS + 1 }, (_, round) => {
    const requests = requestsOf(agents, count, round + 1);
    return {
      requests,
      events: requests.map(eventOf),
      verdicts: requests.map((each) => view.check(each).verdict),
    };
  });
  const times = await race(ROUNDS, {
    ours(round) {
      const { requests, verdicts } = rounds[round];
      let next = 0;
      const caller = async () => {
        for (let index = next++; index < count; index = next++) {
          const { verdict, message } = await ledger.authorize(requests[index]);
          if (verdict !== verdicts[index])
            throw new Error(`authorize disagrees with view.check: ${message}`);
        }
      };
      return Promise.all(Array.from({ length: callers }, caller));
    },
    async theirs(round) {
      for (let start = 0; start < count; start += callers) {
        await emmett.append(rounds[round].events.slice(start, start + callers));
      }
    },
  });
  await ledger.close();
  emmett.close();
  const rate = (time) => `${figure((1000 * count) / time)}/s`;
  const peer = callers === 1 ? "Emmett append" : `Emmett, batches of ${callers}`;
  row(work, rate(times.ours), `${peer}, ${rate(times.theirs)}`, times.theirs / times.ours, {
    atLeast,
  });
}

export async function benchAuthorize() {
  await compare("Durable `authorize`, one caller", 1, 2000, 3);
  await compare("Durable `authorize`, 64 callers", 64, 19_200, 1.5);
}
