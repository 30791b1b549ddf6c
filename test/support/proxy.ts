/** nginx with the recipe of docs/server.md, on a free loopback port. */
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { temporaryPlace } from "./company.js";

const RECIPE = /^```nginx\n(.*?)^```/ms.exec(readFileSync("docs/server.md", "utf8"))[1];

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Gives the path of its certificate, which is for `localhost`. */
export async function startProxy(port, upstream) {
  const { dir } = temporaryPlace();
  const subject = "-subj /CN=localhost -addext subjectAltName=DNS:localhost";
  const request = `req -x509 -newkey rsa:2048 -nodes -keyout grantbook.key -out grantbook.crt ${subject}`;
  execFileSync("openssl", request.split(" "), { cwd: dir, stdio: "pipe" });
  const site = RECIPE.replace("443", `127.0.0.1:${port}`)
    .replace("grantbook.example.com", "localhost")
    .replaceAll("/etc/ssl", dir)
    .replace("http://127.0.0.1:7420", upstream);
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (name) => `${name}_temp_path ${dir}/${name};`,
  );
  const config = `daemon off; master_process off; pid ${dir}/pid; events {} http { access_log off; ${folders.join(" ")} ${site} }`;
  writeFileSync(join(dir, "nginx.conf"), config);
  const nginx = spawn("nginx", ["-e", "stderr", "-c", join(dir, "nginx.conf")], {
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
    stdio: ["ignore", "ignore", "inherit"],
  });
  await once(nginx, "spawn");
  onTestFinished(() => void nginx.kill("SIGKILL"));
  await vi.waitFor(() => once(connect(port, "127.0.0.1").end(), "connect"), 20_000);
  return join(dir, "grantbook.crt");
}
