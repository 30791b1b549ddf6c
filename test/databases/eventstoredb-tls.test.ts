/** Here because it needs `openssl`. */
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ServerCredentials } from "@grpc/grpc-js";
import { expect, onTestFinished, test } from "vitest";
import { TestServer } from "../stores/eventstoredb-server.js";
import { runCli, temporaryPlace } from "../support/company.js";

test("logs in over TLS, trusting a certificate named by a relative path", async () => {
  const place = temporaryPlace();
  const request =
    "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out ca.pem -subj /CN=localhost";
  execFileSync("openssl", request.split(" "), { cwd: place.dir, stdio: "ignore" });
  const [private_key, cert_chain] = ["key.pem", "ca.pem"].map((name) =>
    readFileSync(join(place.dir, name)),
  );
  const server = await new TestServer().start(
    ServerCredentials.createSsl(null, [{ private_key, cert_chain }]),
  );
  onTestFinished(() => server.stop());
  const url = `kurrentdb://ines:s3cret%2Fpass@localhost:${server.port}`;
  const init = (store) =>
    runCli(place, ["init", "--owner", "ines", "--no-passphrase", "--store", store], {
      env: { DEBUG: "*" },
    });

  expect(await init(url)).toMatchObject({
    exit: 1,
    stderr: expect.stringContaining("certificate"),
  });
  const founded = await init(`${url}?tlsCAFile=ca.pem`);
  expect(founded.exit).toBe(0);
  expect(founded.stdout + founded.stderr).not.toContain("s3cret");
  expect(server.login).toBe(`Basic ${btoa("ines:s3cret/pass")}`);
  expect(await runCli({ ...place, dir: place.home }, ["grants", "--dir", place.dir])).toMatchObject(
    {
      exit: 0,
    },
  );
});
