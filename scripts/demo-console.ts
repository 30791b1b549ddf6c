/** `npm start -- --serve`: the console on the example, until Ctrl-C. */
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { liveAMonth } from "./demo-history.js";

export async function serveExample(cli: string, dir: string, home: string): Promise<void> {
  console.log("Inventing four weeks at Tidewater Books…");
  const code = await liveAMonth(dir, home);
  const where = { cwd: dir, env: { ...process.env, GRANTBOOK_HOME: home } };
  execFileSync(process.execPath, [cli, "heartbeat", "supplier-feed"], where);
  const server = spawn(process.execPath, [cli, "serve", "--port", "0", "--json"], where);
  server.stderr.resume();
  // The folder is removed only once the server has let go of it.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => server.kill());
  const [line] = await once(createInterface(server.stdout), "line");
  const { url, error } = JSON.parse(line);
  if (error) throw new Error(error.message);
  console.log(`
Open this link to become Inês, the owner. It works once, within an hour:

  ${url}/#/enrol/${code}

To play an agent, in another terminal:

  cd ${dir} && GRANTBOOK_HOME=${home} node ${cli} authorize clerk stock.delete books/1

Ctrl-C stops the server, and removes the temporary folder.`);
  await once(server, "close");
}
