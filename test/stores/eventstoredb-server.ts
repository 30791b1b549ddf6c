/**
 * A stand-in for EventStoreDB, on the service definitions that its client ships. It follows the
 * documented rules, and so proves our use of the client, not the database.
 */
import { GossipService } from "@eventstore/db-client/generated/gossip_grpc_pb.js";
import gossip from "@eventstore/db-client/generated/gossip_pb.js";
import shared from "@eventstore/db-client/generated/shared_pb.js";
import { StreamsService } from "@eventstore/db-client/generated/streams_grpc_pb.js";
import messages from "@eventstore/db-client/generated/streams_pb.js";
import { Metadata, Server, ServerCredentials, status } from "@grpc/grpc-js";

const { AppendResp, ReadResp, TombstoneResp } = messages;
const MAX_APPEND_BYTES = 1024 * 1024;

const nameOf = (options) =>
  Buffer.from(options.getStreamIdentifier().getStreamName_asU8()).toString();
const identifierOf = (name) => new shared.StreamIdentifier().setStreamName(Buffer.from(name));

function failure(code, trailers) {
  const metadata = new Metadata();
  for (const [key, value] of Object.entries(trailers)) metadata.set(key, String(value));
  return { code, details: trailers.exception ?? "Unavailable", metadata };
}

const deleted = (name) =>
  failure(status.FAILED_PRECONDITION, { exception: "stream-deleted", "stream-name": name });

function eventReply(name, { id, type, contentType, data, revision }) {
  const event = new ReadResp.ReadEvent.RecordedEvent()
    .setId(new shared.UUID().setString(id))
    .setStreamIdentifier(identifierOf(name))
    .setStreamRevision(`${revision}`)
    .setData(data);
  event.getMetadataMap().set("type", type).set("content-type", contentType).set("created", "0");
  return new ReadResp().setEvent(new ReadResp.ReadEvent().setEvent(event));
}

function conflictReply(expected, head) {
  const wrong = new AppendResp.WrongExpectedVersion();
  if (head < 0) wrong.setCurrentNoStream(new shared.Empty());
  else wrong.setCurrentRevision(`${head}`);
  if (expected < 0) wrong.setExpectedNoStream(new shared.Empty());
  else wrong.setExpectedRevision(`${expected}`);
  return new AppendResp().setWrongExpectedVersion(wrong);
}

export class TestServer {
  streams = new Map();
  tombstones = new Set();
  subscriptions = new Set();
  /** The `authorization` header of the last call. */
  login;
  /** Set to another server's port, to act as its follower. */
  leader;
  /** Called before each append. It may answer "refuse" or "lose the reply". */
  onAppend;
  /** Makes every read fail after this many events. */
  readsFailAfter = Infinity;
  port;
  #server = new Server();

  async start(credentials = ServerCredentials.createInsecure()) {
    this.#server.addService(StreamsService, {
      read: (call) => this.#read(call),
      append: (call, reply) => this.#receive(call, reply),
      tombstone: (call, reply) => this.#tombstone(call, reply),
    });
    this.#server.addService(GossipService, { read: (_, reply) => reply(null, this.#cluster()) });
    this.port = await new Promise((resolve, reject) =>
      this.#server.bindAsync("127.0.0.1:0", credentials, (error, port) =>
        error ? reject(error) : resolve(port),
      ),
    );
    return this;
  }

  stop() {
    this.#server.forceShutdown();
  }

  url(ledger) {
    return `esdb://127.0.0.1:${this.port}?tls=false&ledger=${ledger}`;
  }

  setMetadata(name, metadata) {
    const data = Buffer.from(JSON.stringify(metadata));
    const event = {
      id: crypto.randomUUID(),
      type: "$metadata",
      contentType: "application/json",
      data,
    };
    this.#append(`$$${name}`, "any", [event]);
  }

  /** Whether any stream that scavenging would keep holds these bytes. */
  holds(text) {
    return [...this.streams.values()].flat().some(({ data }) => Buffer.from(data).includes(text));
  }

  #cluster() {
    const leader = new gossip.MemberInfo()
      .setState(gossip.MemberInfo.VNodeState.LEADER)
      .setIsAlive(true)
      .setHttpEndPoint(
        new gossip.EndPoint().setAddress("127.0.0.1").setPort(this.leader ?? this.port),
      );
    return new gossip.ClusterInfo().setMembersList([leader]);
  }

  #refusal(call, name) {
    [this.login] = call.metadata.get("authorization");
    if (this.leader && call.metadata.get("requires-leader")[0] === "true") {
      return failure(status.NOT_FOUND, {
        exception: "not-leader",
        "leader-endpoint-host": "127.0.0.1",
        "leader-endpoint-port": this.leader,
      });
    }
    return this.tombstones.has(name) ? deleted(name) : undefined;
  }

  /** Metadata hides old events at once, and with no error. */
  #visible(name) {
    const events = this.streams.get(name) ?? [];
    const last = this.streams.get(`$$${name}`)?.at(-1);
    const { $tb = 0, $maxCount = events.length } = last ? JSON.parse(Buffer.from(last.data)) : {};
    return events.slice(Math.max($tb, events.length - $maxCount));
  }

  #read(call) {
    const options = call.request.getOptions();
    const range = options.getStream();
    const name = nameOf(range);
    const refusal = this.#refusal(call, name);
    if (refusal) return call.emit("error", refusal);
    const revision = range.hasEnd()
      ? Infinity
      : range.hasStart()
        ? -1
        : Number(range.getRevision());
    const events = this.#visible(name);
    if (options.hasSubscription()) {
      const confirmation = new ReadResp.SubscriptionConfirmation().setSubscriptionId(name);
      call.write(new ReadResp().setConfirmation(confirmation));
      // Unlike a read, a subscription starts after its revision.
      for (const event of events)
        if (event.revision > revision) call.write(eventReply(name, event));
      call.write(new ReadResp().setCaughtUp(new ReadResp.CaughtUp()));
      const subscription = { name, call };
      this.subscriptions.add(subscription);
      return call.on("close", () => this.subscriptions.delete(subscription));
    }
    if (!this.streams.has(name)) {
      const missing = new ReadResp.StreamNotFound().setStreamIdentifier(identifierOf(name));
      call.write(new ReadResp().setStreamNotFound(missing));
    }
    const wanted =
      options.getReadDirection() === 0
        ? events.filter((event) => event.revision >= revision)
        : events.filter((event) => event.revision <= revision).reverse();
    const page = wanted.slice(0, Number(options.getCount()));
    for (const event of page.slice(0, this.readsFailAfter)) call.write(eventReply(name, event));
    if (page.length > this.readsFailAfter) call.emit("error", failure(status.UNAVAILABLE, {}));
    else call.end();
  }

  #receive(call, reply) {
    const requests = [];
    call.on("data", (request) => requests.push(request));
    call.on("end", async () => {
      const [header, ...rest] = requests;
      if (call.cancelled || header === undefined) return;
      const options = header.getOptions();
      const name = nameOf(options);
      const events = rest.map((request) => {
        const message = request.getProposedMessage();
        const metadata = message.getMetadataMap();
        const [type, contentType] = [metadata.get("type"), metadata.get("content-type")];
        return { id: message.getId().getString(), type, contentType, data: message.getData_asU8() };
      });
      const fault = await this.onAppend?.(name);
      const refusal = this.#refusal(call, name);
      if (refusal || fault === "refuse") return reply(refusal ?? failure(status.UNAVAILABLE, {}));
      if (events.reduce((sum, { data }) => sum + data.length, 0) > MAX_APPEND_BYTES) {
        const trailers = { "maximum-append-size": MAX_APPEND_BYTES };
        const exception = "maximum-append-size-exceeded";
        return reply(failure(status.INVALID_ARGUMENT, { exception, ...trailers }));
      }
      const expected = options.hasAny()
        ? "any"
        : options.hasNoStream()
          ? -1
          : Number(options.getRevision());
      const answer = this.#append(name, expected, events);
      if (fault === "lose the reply") reply(failure(status.UNAVAILABLE, {}));
      else reply(null, answer);
    });
  }

  #append(name, expected, events) {
    const stream = this.streams.get(name) ?? [];
    const head = stream.length - 1;
    const after = expected === "any" ? head : expected;
    if (after === head) {
      this.streams.set(name, stream);
      for (const event of events) {
        stream.push({ ...event, revision: stream.length });
        for (const { name: watched, call } of this.subscriptions)
          if (watched === name) call.write(eventReply(name, stream.at(-1)));
      }
    }
    // A repeated append succeeds. Only the ids are compared, never the data.
    if (!events.every(({ id }, index) => stream[after + 1 + index]?.id === id))
      return conflictReply(expected, head);
    const success = new AppendResp.Success().setCurrentRevision(`${after + events.length}`);
    return new AppendResp().setSuccess(success);
  }

  #tombstone(call, reply) {
    const name = nameOf(call.request.getOptions());
    const refusal = this.#refusal(call, name);
    if (refusal) return reply(refusal);
    this.tombstones.add(name);
    this.streams.delete(name);
    reply(null, new TombstoneResp());
  }
}
