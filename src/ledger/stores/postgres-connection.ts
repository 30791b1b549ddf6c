/** One connection to the primary. It opens when it is needed, and again after any failure. */
import { Socket } from "node:net";
import pg from "pg";
import { messageOf } from "../../domain/refusal.js";
import { queryOf, type ServerUrl } from "./url.js";
import { PATIENCE, Silence, unlessSilent } from "./waiting.js";

/**
 * These override whatever the database or the role has as its default. The path is cut to one
 * schema, so that tables are looked for only where they would be created.
 */
const SETTINGS = `
  SELECT pg_is_in_recovery() AS standby,
    set_config('synchronous_commit',
      CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END,
      false),
    set_config('search_path', quote_ident(current_schema()), false),
    set_config('bytea_output', 'hex', false),
    set_config('default_transaction_isolation', 'read committed', false)`;

/** Nothing is heard while a statement is being sent, so each KiB of it earns a millisecond. */
const BYTES_PER_MILLISECOND = 1024;

export const sqlState = (error: unknown): string =>
  (error instanceof pg.DatabaseError && error.code) || "";

/** After any other error the server may be gone, or closing the connection. */
const leavesUsable = (error: unknown) => /^(?:23|25P02|42|55P03)/.test(sqlState(error));

function explained(error: unknown): unknown {
  // Node reports a name with several addresses as several errors, and no message.
  if (error instanceof AggregateError) return error.errors[0];
  return messageOf(error).includes("client password must be")
    ? new Error("it wants a password, in the URL or in PGPASSWORD")
    : error;
}

interface Session {
  readonly client: pg.Client;
  readonly socket: Socket;
  readonly ready: Promise<void>;
}

export class Connection {
  private session: Session | undefined;
  private sending = 0;
  private isClosed = false;

  constructor(
    private readonly url: ServerUrl,
    private readonly onNotification?: () => void,
  ) {}

  get isOpen(): boolean {
    return this.session !== undefined;
  }

  /** Statements are pipelined: none waits for the answer to the one before. */
  async query(query: pg.QueryConfig, bytes = 0): Promise<pg.QueryResult> {
    if (this.isClosed) throw new Error("it has been closed");
    this.session ??= this.open();
    const { session } = this;
    this.sending += bytes;
    try {
      return await unlessSilent(
        session.ready.then(() => session.client.query(query)),
        () => session.socket.bytesRead,
        () => PATIENCE + this.sending / BYTES_PER_MILLISECOND,
      );
    } catch (error) {
      if (!leavesUsable(error)) this.drop(session, error);
      throw explained(error);
    } finally {
      this.sending -= bytes;
    }
  }

  /** For a statement that can be repeated: a connection that died while idle costs no failure. */
  async ask(query: pg.QueryConfig): Promise<pg.QueryResult> {
    const wasOpen = this.isOpen;
    try {
      return await this.query(query);
    } catch (error) {
      if (!wasOpen || error instanceof Silence || leavesUsable(error)) throw error;
      return this.query(query);
    }
  }

  close(): void {
    this.isClosed = true;
    const { session } = this;
    if (session === undefined) return;
    // The goodbye is written at once, and a silent server is not waited for.
    void session.client.end();
    setImmediate(() => this.drop(session));
  }

  private open(): Session {
    const { server, user, password, options } = this.url;
    // Like a file, an idle connection does not keep the process alive.
    const socket = new Socket().unref();
    const client = new pg.Client({
      connectionString: server + queryOf({ user, password, ...options }),
      fallback_application_name: "grantbook",
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
      pipeline: true,
      stream: () => socket,
    });
    const start = async () => {
      await client.connect();
      if ((await client.query(SETTINGS)).rows[0].standby)
        throw new Error("it is a standby, which may not have the last revocation yet");
    };
    const session = { client, socket, ready: start() };
    session.ready.catch(() => this.drop(session));
    client.on("error", () => this.drop(session));
    if (this.onNotification) client.on("notification", this.onNotification);
    return session;
  }

  /** Whatever else was waiting on the connection fails for the same cause. */
  private drop(session: Session, cause?: unknown): void {
    if (this.session === session) this.session = undefined;
    session.socket.destroy(cause instanceof Silence ? cause : undefined);
  }
}
