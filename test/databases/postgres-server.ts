/** A real PostgreSQL, on a free loopback port and in a temporary folder. */
import { execFile, execFileSync } from "node:child_process";
import {
  appendFileSync,
  chownSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";

const DEBIAN = "/usr/lib/postgresql";
const PASSWORD = "s3cret/pass";

/** Debian keeps the server's programs off the PATH. */
function programPath(name) {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
  return versions.map((version) => join(DEBIAN, version, "bin", name)).find(existsSync) ?? name;
}

/** PostgreSQL will not run as root. */
function account() {
  const id = (flag) => Number(execFileSync("id", [flag, "postgres"]));
  return process.getuid?.() === 0 ? { uid: id("-u"), gid: id("-g") } : {};
}

async function freePort() {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

export class PostgresServer {
  port;
  #folder;
  #data;

  /** With a `primary`, this one is its standby. */
  async create(primary) {
    const { uid, gid } = account();
    this.#folder = mkdtempSync(join(tmpdir(), "grantbook-postgres-"));
    this.#data = join(this.#folder, "data");
    this.port = await freePort();
    if (uid !== undefined) chownSync(this.#folder, uid, gid);
    writeFileSync(join(this.#folder, "password"), PASSWORD);
    if (primary)
      await this.#run("pg_basebackup", "-R", "-N", "-c", "fast", "-d", primary.address());
    else
      await this.#run(
        "initdb",
        "-N",
        "-U",
        "ines",
        "-A",
        "scram-sha-256",
        "--pwfile=password",
        "--no-locale",
        "-E",
        "UTF8",
      );
    appendFileSync(
      join(this.#data, "postgresql.conf"),
      `port = ${this.port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n`,
    );
    await this.start();
  }

  start() {
    return this.#run("pg_ctl", "start", "-l", "server.log");
  }

  /** No checkpoint and no goodbye: the next start recovers from the write-ahead log. */
  crash() {
    return this.#run("pg_ctl", "stop", "-m", "immediate");
  }

  async destroy() {
    await this.crash().catch(() => {});
    rmSync(this.#folder, { recursive: true });
  }

  address(database = "postgres") {
    return `postgres://ines:${encodeURIComponent(PASSWORD)}@127.0.0.1:${this.port}/${database}`;
  }

  url(ledger, database) {
    return `${this.address(database)}?ledger=${ledger}`;
  }

  async sql(text, database) {
    const client = new pg.Client(this.address(database));
    await client.connect();
    try {
      return (await client.query(text)).rows;
    } finally {
      await client.end();
    }
  }

  #run(name, ...words) {
    const options = { cwd: this.#folder, ...account() };
    return promisify(execFile)(programPath(name), [...words, "-D", this.#data], options);
  }
}
