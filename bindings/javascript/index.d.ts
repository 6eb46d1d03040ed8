export interface Options {
  /** The service's `SNOWMINT_TOKEN`. */
  token?: string | undefined;
}

/** Mints Snowflake IDs in this thread. It keeps its grant well ahead of the clock, in the background. */
export interface Client {
  /**
   * An ID that is greater than all that this client has returned. It never waits for the network.
   * If the current tick has no IDs left, it blocks until the next.
   *
   * @throws If the client is closed, or its grant has ended. In that case it recovers by itself.
   */
  nextId(): bigint;

  /** Whether IDs can be minted now, for a readiness probe. */
  isReady(): boolean;

  /** Stops the background work. Later calls for IDs throw. A process can end without it. */
  close(): void;
}

/**
 * Gets the first grant from `snowmint serve`. The URLs are copies of one service, on one store. If
 * they are down or busy, it tries for about ten seconds.
 */
export function connect(urls: string | URL | readonly (string | URL)[], options?: Options): Promise<Client>;
