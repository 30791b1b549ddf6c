/** Every call to the EventStoreDB client: to the leader, with a deadline, and again after a drop. */
import {
  type AppendExpectedRevision,
  CancelledError,
  EventStoreDBClient,
  NotLeaderError,
  type ReadStreamOptions,
  StreamDeletedError,
  type StreamMetadata,
  StreamNotFoundError,
  UnavailableError,
  WrongExpectedVersionError,
} from "@eventstore/db-client";
import { sha256 } from "../crypto.js";
import { badUrl, queryOf, type ServerUrl } from "./url.js";
import { Silence, unlessSilent } from "./waiting.js";

export interface NewEvent {
  readonly type: string;
  /** The server tells a repeated append by the ids alone, so this must determine the data. */
  readonly identity: string;
  readonly data: Uint8Array;
}

export interface StoredEvent {
  readonly revision: number;
  readonly data: Buffer;
}

/** What the client keeps to itself. 6.2.1 is its last release, so this cannot change. */
interface Internals {
  supports(): Promise<boolean>;
  createChannel(): Promise<{ close(): void }>;
}

/** The client would print any other, with its value, and go on. */
const OPTION =
  /^(?:tls=|tlsVerifyCert=true$|tlsCAFile=|user(?:Cert|Key)File=|connectionName=|maxDiscoverAttempts=|discoveryInterval=|gossipTimeout=|keepAlive(?:Interval|Timeout)=|defaultDeadline=|nodePreference=leader$|throwOnAppendFailure=true$)/i;

/** By its own defaults the client would go on looking for a leader long after the call had failed. */
const DISCOVERY = { gossipTimeout: "1", maxDiscoverAttempts: "1" };
const ATTEMPTS = 3;

const uuidOf = (identity: string) =>
  sha256(identity).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-8$3-8$4-$5");

/** After these the client connects afresh, and to the leader if one was named. */
const isWorthRepeating = (error: unknown) =>
  [NotLeaderError, UnavailableError, CancelledError].some((kind) => error instanceof kind);

class Session {
  readonly client: EventStoreDBClient;
  /** A read that was cancelled ends as if it were complete; this is how to tell. */
  readonly ended = new AbortController();
  private channel: { close(): void } | undefined;

  constructor(connectionString: string) {
    this.client = EventStoreDBClient.connectionString(connectionString);
    const internals = this.client as unknown as Internals;
    // The batch call has no deadline, and one client's failure there fails every other's.
    internals.supports = async () => false;
    // `dispose` leaves the channel open.
    const { createChannel } = internals;
    internals.createChannel = async () => {
      this.channel = await createChannel();
      if (this.ended.signal.aborted) this.channel.close();
      this.ended.signal.throwIfAborted();
      return this.channel;
    };
  }

  end(cause: Error): void {
    this.ended.abort(cause);
    void this.client.dispose();
    this.channel?.close();
  }
}

export class Streams {
  private readonly connectionString: string;
  private readonly options;
  private session: Session | undefined;
  private isClosed = false;

  constructor({ server, user, password = "", options }: ServerUrl) {
    if (!Object.entries(options).every(([name, value]) => OPTION.test(`${name}=${value}`))) {
      throw badUrl(
        "an option is unknown, or would read from a follower, skip a certificate's check or hide a conflict.",
      );
    }
    this.connectionString = server + queryOf({ ...DISCOVERY, ...options });
    // The client's debug log prints its connection string, and whatever it can enumerate.
    const login = Object.defineProperty({ username: user ?? "", password }, "password", {
      enumerable: false,
    });
    this.options = { requiresLeader: true, ...(user !== undefined && { credentials: login }) };
    this.session = new Session(this.connectionString);
  }

  /** A stream that is missing or deleted has no events. */
  read(stream: string, range: ReadStreamOptions = {}): Promise<StoredEvent[]> {
    return this.call(async (client, heard) => {
      const events: StoredEvent[] = [];
      const reading = client.readStream(stream, { ...range, ...this.options });
      try {
        for await (const { event } of reading.on("error", () => undefined)) {
          heard();
          if (!(event?.data instanceof Uint8Array))
            throw new Error(`stream ${stream} holds an event that Grantbook did not write`);
          const { buffer, byteOffset, length } = event.data;
          events.push({
            revision: Number(event.revision),
            data: Buffer.from(buffer, byteOffset, length),
          });
        }
        return events;
      } catch (error) {
        if (error instanceof StreamNotFoundError || error instanceof StreamDeletedError) return [];
        throw error;
      }
    });
  }

  async last(stream: string): Promise<StoredEvent | undefined> {
    return (
      await this.read(stream, { direction: "backwards", fromRevision: "end", maxCount: 1 })
    )[0];
  }

  /** `expected` counts the events that must be there already. The very same append is "stored" again. */
  append(stream: string, expected: number | "any", events: readonly NewEvent[]) {
    const expectedRevision: AppendExpectedRevision =
      expected === "any" ? expected : expected === 0 ? "no_stream" : BigInt(expected - 1);
    const binary = events.map(({ type, identity, data }) => ({
      id: uuidOf(identity),
      contentType: "application/octet-stream" as const,
      type,
      data,
      metadata: undefined,
    }));
    return this.call(async (client) => {
      try {
        await client.appendToStream(stream, binary, { expectedRevision, ...this.options });
        return "stored";
      } catch (error) {
        if (error instanceof WrongExpectedVersionError) return "conflict";
        if (error instanceof StreamDeletedError) return "deleted";
        throw error;
      }
    });
  }

  /** For good: a late write cannot bring the stream back, and scavenging keeps none of its data. */
  tombstone(stream: string): Promise<unknown> {
    return this.call((client) =>
      client.tombstoneStream(stream, this.options).catch((error) => {
        if (!(error instanceof StreamDeletedError)) throw error;
      }),
    );
  }

  async metadata(stream: string): Promise<StreamMetadata> {
    const answer = await this.call((client) => client.getStreamMetadata(stream, this.options));
    return answer.metadata ?? {};
  }

  async amendMetadata(stream: string, change: StreamMetadata): Promise<void> {
    const metadata = { ...(await this.metadata(stream)), ...change };
    await this.call((client) => client.setStreamMetadata(stream, metadata, this.options));
  }

  /** Rings once subscribed, and at each new event. Resolves when the subscription has dropped. */
  watch(stream: string, ring: () => void): Promise<unknown> {
    return new Promise((dropped) => {
      this.current()
        .client.subscribeToStream(stream, { fromRevision: "end", ...this.options })
        .on("confirmation", ring)
        .on("data", ring)
        .on("error", dropped)
        .on("end", () => dropped(undefined));
    });
  }

  close(): void {
    this.isClosed = true;
    this.session?.end(new Error("it has been closed"));
  }

  private current(): Session {
    if (this.isClosed) throw new Error("it has been closed");
    this.session ??= new Session(this.connectionString);
    return this.session;
  }

  /** Every call here can be repeated: an append has the same ids each time. */
  private async call<A>(work: (client: EventStoreDBClient, heard: () => void) => Promise<A>) {
    for (let attempt = 1; ; attempt++) {
      const session = this.current();
      let progress = 0;
      try {
        const answer = await unlessSilent(
          work(session.client, () => progress++),
          () => progress,
        );
        session.ended.signal.throwIfAborted();
        return answer;
      } catch (error) {
        session.ended.signal.throwIfAborted();
        if (error instanceof Silence) {
          this.session = undefined;
          session.end(error);
        }
        if (!isWorthRepeating(error) || attempt === ATTEMPTS) throw error;
        // The client needs a turn to discard its channel.
        await new Promise(setImmediate);
      }
    }
  }
}
