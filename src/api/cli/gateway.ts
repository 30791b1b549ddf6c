/** For the commands that work the same against this machine's ledger and against a server. */
import type { Enquiries } from "../../services/operations/enquiries.js";
import type { Gateway } from "../../services/operations/gateway.js";
import { type GlobalOptions, withProject } from "./command.js";

export async function withGateway<A>(
  options: GlobalOptions & { readonly agent?: string },
  use: (gateway: Gateway & Enquiries, token?: string) => Promise<A>,
): Promise<A> {
  const { server } = options;
  if (server === undefined) {
    const { localGateway } = await import("../../services/operations/gateway.js");
    const { localEnquiries } = await import("../../services/operations/enquiries.js");
    return withProject(options, (project) =>
      use({ ...localGateway(project), ...localEnquiries(project) }),
    );
  }
  const { rootOf } = await import("../../services/hosts/kept-tokens.js");
  const { openRemote } = await import("../remote/open.js");
  const { gateway, token } = openRemote({ ...options, server, root: rootOf(options) });
  return use(gateway, token).finally(() => gateway.close());
}
