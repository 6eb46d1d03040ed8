export interface Options {
  /** One of the tokens in the service's `SNOWMINT_TOKEN`. */
  token?: string | undefined;
  /** What `snowmint nodes` shows, in at most 100 bytes. The default is `PID@HOST`. */
  name?: string | undefined;
  /** Gets a line when an outage starts, and one when it ends. The default is `console`. */
  logger?: { warn(message: string): void } | undefined;
}

/** A client's state at one moment. It can be sent as JSON. */
export interface Health {
  /** Whether IDs can be minted now. */
  ready: boolean;
  /** The node, which can change. It is null if the client is closed or suspended, or the node is above 2^53. */
  node: number | null;
  /** How long minting can go on if the service stops answering now. */
  grantLeftMs: number;
  /** How far the time in the IDs is ahead of the clock. */
  leadMs: number;
  /** Why the grant is not being renewed, or null if it is. */
  lastError: string | null;
}

/** An ID taken apart. */
export interface Parts {
  /** The start of the ID's tick. */
  time: Date;
  /** All parts of the node, read together from the top bit down. */
  node: number;
  /** The ID's number within its tick. */
  sequence: number;
}

/** No grant could be had, or no ID can be minted now. The message names the cause. */
export class SnowmintError extends Error {
  /**
   * - `UNAVAILABLE`: the service cannot be reached, is busy, or has no free node. That may pass.
   * - `REFUSED`: it has refused for a reason that does not pass by itself, such as the token.
   * - `GRANT_ENDED`: the grant has ended, and no new one has come. The client recovers by itself.
   * - `SUSPENDED` and `CLOSED`: the client is.
   * - `CLOCK`: the clock stands still, or a test's clock is outside the layout's time.
   */
  readonly code: "UNAVAILABLE" | "REFUSED" | "GRANT_ENDED" | "SUSPENDED" | "CLOSED" | "CLOCK";
  constructor(code: SnowmintError["code"], message: string, cause?: unknown);
}

/** Mints Snowflake IDs in this thread. It keeps its grant well ahead of the clock, whenever the event loop runs. */
export interface Client {
  /**
   * An ID that is greater than all that this client has returned. At a full tick it waits for the next. If the grant
   * has ended, as after a freeze, it waits up to five seconds for a new one, unless the service is known to be down.
   */
  nextIdAsync(): Promise<bigint>;

  /**
   * The same, but it blocks at a full tick, and cannot wait for a grant.
   *
   * @throws {SnowmintError} If the grant has ended, or the client is suspended or closed.
   */
  nextId(): bigint;

  /** Whether IDs can be minted now, for a readiness probe. */
  isReady(): boolean;

  health(): Health;

  /**
   * Takes apart an ID of the service's layout, whoever minted it.
   *
   * @throws {TypeError} If it is neither a bigint nor decimal digits. A number may have been rounded.
   * @throws {RangeError} If it does not fit the layout, or a part is too large for a number.
   */
  decode(id: bigint | string): Parts;

  /**
   * The least and the greatest ID that any node can mint from `from` up to, but not including, `to`. Each is a `Date` or
   * Unix milliseconds, or is left out for an open end. A tick that is partly in the range counts whole. The result is
   * null if the layout has no time in the range.
   */
  bounds(from?: Date | number | null, to?: Date | number | null): { first: bigint; last: bigint } | null;

  /** Gives the node back, before a snapshot of the process. Calls for IDs fail until `resume`. */
  suspend(): Promise<void>;

  /** Claims a node after `suspend`, as connecting does. Otherwise it does nothing. After an error it can be called again. */
  resume(): Promise<void>;

  /** Stops minting at once, and gives the node back for good. It never rejects. A process can end without it. */
  close(): Promise<void>;
}

/**
 * Gets the first grant from `snowmint serve`. The URLs are copies of one service, on one store. If
 * they are down or busy, it tries for about ten seconds.
 */
export function connect(urls: string | URL | readonly (string | URL)[], options?: Options): Promise<Client>;

/**
 * A client that needs no service, never waits and has no timer. It is on node 0 of the layout `classic`, so two of them
 * give the same IDs. `now` gives the time, and without it the clock stands still at the start of 2027.
 */
export function forTests(options?: { now?: (() => Date | number) | undefined }): Client;
