/** Finds the token and the folder with which an agent on this machine meets a server. */

import { realpathSync } from "node:fs";
import { join } from "node:path";
import { SECOND } from "../../domain/policy/values.js";
import { keyedDigest, sha256 } from "../../ledger/crypto.js";
import { HOSTS, type HookHost } from "../../services/hosts/hosts.js";
import { keptTokens, remoteFolder, rootOf } from "../../services/hosts/kept-tokens.js";
import { homeOf } from "../../services/project/home.js";
import { realFolder } from "../../services/project/project.js";
import { baseUrl, requiredToken, type ServerOptions, tokenOf } from "./address.js";
import { Client } from "./client.js";
import { RemoteGateway } from "./gateway.js";

export interface RemoteOptions extends ServerOptions {
  readonly server: string;
  readonly root: string;
  readonly home?: string | undefined;
  readonly agent?: string | undefined;
  /** A hook goes by the token that was installed for its host, whatever its environment holds. */
  readonly host?: string | undefined;
  readonly timeout?: number | undefined;
}

/** A kept token goes only to the server that it was kept for. */
export function openRemote(options: RemoteOptions): { gateway: RemoteGateway; token: string } {
  const { root, agent, host, tokenFile, timeout } = options;
  const [home, url] = [homeOf(options.home), baseUrl(options.server, true)];
  const known = keptTokens(home, root).filter(({ server }) => server === url);
  const kept = known.filter((each) => each.agent === (agent?.normalize() ?? each.agent));
  const pinned = kept.find((each) => each.host === host && tokenFile === undefined);
  const token = pinned?.token ?? tokenOf(options) ?? kept[0]?.token ?? requiredToken(options);
  // Whoever installed it has already agreed to its address.
  const client = new Client({
    url,
    bearer: token,
    timeout,
    allowHttp: known.length > 0 || undefined,
  });
  const folder = join(remoteFolder(home, root), sha256(url));
  const remote = { url, tokenFile: tokenFile && realpathSync.native(tokenFile) };
  return {
    gateway: new RemoteGateway(client, { root, home, folder, remote }, keyedDigest(token)),
    token,
  };
}

interface HookOptions extends Omit<RemoteOptions, "root"> {
  readonly host: HookHost;
  readonly dir: string | undefined;
  readonly cwd: string;
}

/** Nothing on this machine need mark the project, so `--dir` is the folder itself. */
export function openForHook({ dir, cwd, ...options }: HookOptions): RemoteGateway {
  const started = process.env[HOSTS[options.host].projectVariable ?? ""] || cwd;
  const root = dir === undefined ? rootOf({ dir: started, home: options.home }) : realFolder(dir);
  // Sooner than the hook's own deadline, so that the cause is named.
  return openRemote({ ...options, root, timeout: 10 * SECOND }).gateway;
}
