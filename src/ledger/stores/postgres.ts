import type { Payload, PayloadRef, Store } from "../store.js";
import { Connection, sqlState } from "./postgres-connection.js";
import type { ServerUrl } from "./url.js";
import { Bell, Silence } from "./waiting.js";

/** `bytea`, so that the database's encoding cannot change a byte. */
const SCHEMA = `
  SELECT pg_advisory_xact_lock(hashtextextended('grantbook', 0));
  DO $$ BEGIN
    IF to_regclass('grantbook_records') IS NOT NULL THEN RETURN; END IF;
    CREATE TABLE grantbook_records (
      ledger text COLLATE "C", position bigint, record bytea NOT NULL, PRIMARY KEY (ledger, position));
    CREATE TABLE IF NOT EXISTS grantbook_payloads (
      ledger text COLLATE "C", position bigint, payload bytea NOT NULL, PRIMARY KEY (ledger, position));
    CREATE TABLE IF NOT EXISTS grantbook_slots (
      ledger text COLLATE "C", name bytea, version bigint NOT NULL, value bytea NOT NULL,
      PRIMARY KEY (ledger, name));
    CREATE OR REPLACE FUNCTION grantbook_refuse() RETURNS trigger LANGUAGE plpgsql
      AS 'BEGIN RAISE EXCEPTION ''grantbook_records is append-only''; END';
    CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON grantbook_records
      EXECUTE FUNCTION grantbook_refuse();
    ALTER TABLE grantbook_records ENABLE ALWAYS TRIGGER append_only;
  END $$`;

/** One statement, so one transaction. Of two that both find the head unmoved, the key stops one. */
const APPEND = `
  WITH added AS (
    INSERT INTO grantbook_records
    SELECT $1::text, $2::bigint + number - 1, record
    FROM unnest($3::bytea[]) WITH ORDINALITY AS batch (record, number)
    WHERE $2 = coalesce(
      (SELECT position + 1 FROM grantbook_records WHERE ledger = $1 ORDER BY position DESC LIMIT 1), 0)
    RETURNING 1
  ), kept AS (
    INSERT INTO grantbook_payloads
    SELECT $1, * FROM unnest($4::bigint[], $5::bytea[]) WHERE EXISTS (SELECT FROM added)
    ON CONFLICT (ledger, position) DO UPDATE SET payload = excluded.payload
  )
  SELECT pg_notify('grantbook_' || $1, '') WHERE EXISTS (SELECT FROM added)`;

const READ = `SELECT record AS bytes FROM grantbook_records
  WHERE ledger = $1 AND position >= $2 ORDER BY position LIMIT $3`;
const READ_PAYLOAD = `SELECT payload AS bytes FROM grantbook_payloads
  WHERE ledger = $1 AND position = $2`;
const ERASE = "DELETE FROM grantbook_payloads WHERE ledger = $1 AND position = ANY($2::bigint[])";
const READ_SLOTS = `SELECT name, version, value FROM grantbook_slots
  WHERE ledger = $1 AND name = ANY($2::bytea[])`;
const ADD_SLOT =
  "INSERT INTO grantbook_slots VALUES ($1, $2, $3::bigint + 1, $4) ON CONFLICT DO NOTHING";
const SWAP_SLOT = `UPDATE grantbook_slots SET version = version + 1, value = $4
  WHERE ledger = $1 AND name = $2 AND version = $3`;

/** The server ends the session of a holder that has frozen, before the next in line gives up. */
const takeTurn = (ledger: string) => `
  BEGIN;
  SET LOCAL idle_in_transaction_session_timeout = 1500;
  SET LOCAL lock_timeout = 2000;
  SELECT pg_advisory_xact_lock(hashtextextended('grantbook_${ledger}', 0))`;

const UNIQUE_VIOLATION = "23505";
const UNDEFINED_TABLE = "42P01";
const ERASED_AT_ONCE = 512;

const ignore = () => undefined;

export class PostgresStore implements Store {
  private readonly ledger: string;
  private readonly data: Connection;
  private readonly lock: Connection;
  private readonly listener: Connection;
  private readonly bell = new Bell();

  constructor(url: ServerUrl) {
    this.ledger = url.ledger;
    this.data = new Connection(url);
    this.lock = new Connection(url);
    this.listener = new Connection(url, this.bell.ring);
  }

  async create() {
    await this.data.query({ text: SCHEMA });
  }

  async append(expected: number, records: readonly string[], payloads: readonly Payload[]) {
    const recordBytes = records.map((record) => Buffer.from(record));
    const payloadBytes = payloads.map(({ text }) => Buffer.from(text));
    const positions = payloads.map(({ position }) => position);
    const values = [this.ledger, expected, recordBytes, positions, payloadBytes];
    const size = [...recordBytes, ...payloadBytes].reduce((sum, { length }) => sum + length, 0);
    try {
      return (await this.data.query({ name: "append", text: APPEND, values }, size)).rowCount === 1;
    } catch (error) {
      if (sqlState(error) === UNIQUE_VIOLATION) return false;
      throw error;
    }
  }

  read(from: number, limit: number) {
    return this.texts(READ, from, limit);
  }

  async readPayload({ position }: PayloadRef) {
    return (await this.texts(READ_PAYLOAD, position))[0];
  }

  async erasePayloads(refs: readonly PayloadRef[]) {
    let count = 0;
    for (let start = 0; start < refs.length; start += ERASED_AT_ONCE) {
      const positions = refs.slice(start, start + ERASED_AT_ONCE).map(({ position }) => position);
      count +=
        (await this.data.ask({ text: ERASE, values: [this.ledger, positions] })).rowCount ?? 0;
    }
    return count;
  }

  async readSlots(names: readonly string[]) {
    const rows = await this.rows(
      READ_SLOTS,
      names.map((name) => Buffer.from(name)),
    );
    const found = new Map(
      rows.map(({ name, version, value }) => [
        `${name}`,
        { version: Number(version), text: `${value}` },
      ]),
    );
    return names.map((name) => found.get(name));
  }

  async swapSlot(name: string, version: number, text: string) {
    const values = [this.ledger, Buffer.from(name), version, Buffer.from(text)];
    const { rowCount } = await this.data.query({
      text: version === 0 ? ADD_SLOT : SWAP_SLOT,
      values,
    });
    return rowCount === 1;
  }

  /** The lock only makes writers take turns, so one that cannot get it goes on without. */
  async exclusively<A>(work: () => Promise<A>) {
    const { lock } = this;
    try {
      await lock.query({ text: takeTurn(this.ledger) }).catch((error) => {
        if (error instanceof Silence) throw error;
      });
      return await work();
    } finally {
      if (lock.isOpen) lock.query({ text: "ROLLBACK" }).catch(ignore);
    }
  }

  changed(limit: number) {
    const { listener, bell } = this;
    // It rings once it is listening, for whatever came while it was not.
    if (!listener.isOpen)
      listener.query({ text: `LISTEN "grantbook_${this.ledger}"` }).then(bell.ring, ignore);
    return bell.wait(limit);
  }

  async close() {
    for (const connection of [this.data, this.lock, this.listener]) connection.close();
    this.bell.ring();
  }

  private async texts(text: string, ...values: number[]): Promise<string[]> {
    return (await this.rows(text, ...values)).map(({ bytes }) => bytes.toString());
  }

  private async rows(text: string, ...values: unknown[]) {
    try {
      return (await this.data.ask({ text, values: [this.ledger, ...values] })).rows;
    } catch (error) {
      if (sqlState(error) === UNDEFINED_TABLE) return [];
      throw error;
    }
  }
}
