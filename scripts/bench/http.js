/** A whole durable decision over HTTP, beside an echo that decides and stores nothing. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { CLI, figure, fileOf, race, row } from "./measure.js";
import { agentsOf, companyOf, requestsOf } from "./workload.js";

const ROUNDS = 7;
const CONNECTIONS = 32;
const COUNT = 20_000;

export async function started({ dir, home }, words) {
  const child = spawn(process.execPath, words, {
    cwd: dir,
    env: { ...process.env, GRANTBOOK_HOME: home },
    stdio: ["ignore", "pipe", "ignore"],
  });
  process.on("exit", () => child.kill("SIGKILL"));
  const [line] = await once(createInterface(child.stdout), "line");
  return { ...JSON.parse(line), stop: () => child.kill() && once(child, "close") };
}

/** Bare sockets, so that the client takes little from the cores that the server needs. */
function drive(port, messages, check) {
  let next = 0;
  const connection = () =>
    new Promise((done, fail) => {
      const socket = connect(port, "127.0.0.1").setNoDelay().setEncoding("latin1");
      let [index, text] = [0, ""];
      const ask = () => {
        [index, text] = [next++, ""];
        if (index < messages.length) socket.write(messages[index]);
        else socket.end(done);
      };
      socket.on("error", fail).on("data", (chunk) => {
        text += chunk;
        const start = text.indexOf("\r\n\r\n") + 4;
        if (start < 4 || text.length < start + Number(/content-length: (\d+)/i.exec(text)[1]))
          return;
        if (check(JSON.parse(text.slice(start)), index)) ask();
        else fail(new Error(`A wrong answer: ${text}`));
      });
      ask();
    });
  return Promise.all(Array.from({ length: CONNECTIONS }, connection));
}

function messageOf(request, token) {
  const body = JSON.stringify(request);
  const head = `POST /v1/authorize HTTP/1.1\r\nhost: 127.0.0.1\r\nauthorization: Bearer ${token}`;
  return Buffer.from(
    `${head}\r\ncontent-type: application/json\r\ncontent-length: ${body.length}\r\n\r\n${body}`,
  );
}

export async function benchHttp() {
  const agents = agentsOf(50);
  const company = await companyOf(agents);
  const ines = await company.ledger.signAs("ines");
  const tokens = new Map();
  for (const { id } of agents) tokens.set(id, (await ines.createToken({ agent: id })).token);
  const view = await company.ledger.view();
  await company.ledger.close();
  const rounds = Array.from({ length: ROUNDS + 1 }, (_, round) => {
    const requests = requestsOf(agents, COUNT, round + 1);
    return {
      requests,
      messages: requests.map((each) => messageOf(each, tokens.get(each.agent))),
      verdicts: requests.map((each) => view.check(each).verdict),
    };
  });
  const ours = await started(company, [CLI, "serve", "--port", "0", "--json"]);
  const theirs = await started(company, [fileOf("echo.js")]);
  const times = await race(ROUNDS, {
    ours: (round) =>
      drive(
        ours.port,
        rounds[round].messages,
        ({ verdict }, index) => verdict === rounds[round].verdicts[index],
      ),
    theirs: (round) =>
      drive(
        theirs.port,
        rounds[round].messages,
        ({ resource }, index) => resource === rounds[round].requests[index].resource,
      ),
  });
  await Promise.all([ours.stop(), theirs.stop()]);
  const rate = (time) => `${figure((1000 * COUNT) / time)}/s`;
  row(
    `Durable \`authorize\` over HTTP, ${CONNECTIONS} connections`,
    rate(times.ours),
    `Stock Express JSON echo, ${rate(times.theirs)}`,
    times.theirs / times.ours,
    { atLeast: 1.5 },
  );
}
