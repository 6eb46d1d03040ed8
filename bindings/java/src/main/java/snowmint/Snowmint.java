package snowmint;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import snowmint.SnowmintException.Code;

/**
 * Mints Snowflake IDs in this process. A daemon thread keeps a grant from {@code snowmint serve}
 * well ahead of the clock, and logs outages to the {@link System.Logger} named {@code snowmint}.
 * Share one among all of your threads.
 *
 * <pre>{@code
 * Snowmint ids = Snowmint.connect("http://localhost:7669");
 * long id = ids.nextId();
 * }</pre>
 */
public final class Snowmint implements IdGenerator, AutoCloseable {
  /** Longer than a request's timeout, so that a call outlasts one dead connection. */
  private static final long GRANT_WAIT_MS = Service.TIMEOUT_MS + 1000;

  private final LongSupplier clock;
  private final Minter minter;

  /** Null in a client for tests, whose one grant never ends. */
  private final Renewer renewer;

  private volatile boolean isClosed;

  /** The settings of a client. */
  public static final class Builder {
    private final List<String> urls;
    private String token;
    private String name;
    private LongSupplier clock = System::currentTimeMillis;

    private Builder(List<String> urls) {
      this.urls = urls;
    }

    /** Sends one of the tokens in the service's {@code SNOWMINT_TOKEN}, unless null or empty. */
    public Builder token(String token) {
      this.token = token;
      return this;
    }

    /** What {@code snowmint nodes} shows, in at most 100 bytes. The default is {@code PID@HOST}. */
    public Builder name(String name) {
      this.name = name;
      return this;
    }

    /** Reads the time from this clock, which is mostly for tests. */
    public Builder clock(InstantSource clock) {
      this.clock = Objects.requireNonNull(clock)::millis;
      return this;
    }

    /**
     * Gets the first grant. If the service is down or busy, it tries for about ten seconds.
     *
     * @throws SnowmintException if no copy gives a grant
     * @throws IllegalArgumentException if a URL or the token cannot be used
     */
    public Snowmint connect() {
      return new Snowmint(new Service(urls, token, name, clock), clock);
    }
  }

  private Snowmint(Service service, LongSupplier clock) {
    this.clock = clock;
    minter = new Minter(clock, service != null);
    renewer = service == null ? null : new Renewer(service, minter, clock);
    resume();
  }

  /** Starts the settings of a client. The URLs are copies of one service, on one store. */
  public static Builder builder(String... urls) {
    return new Builder(List.of(urls));
  }

  /** Short for {@code builder(urls).connect()}. */
  public static Snowmint connect(String... urls) {
    return builder(urls).connect();
  }

  /** A client for tests, whose clock stands still at the start of 2027. */
  public static Snowmint forTests() {
    return forTests(InstantSource.fixed(Instant.parse("2027-01-01T00:00:00Z")));
  }

  /**
   * A client that needs no service and never waits. It is on node 0 of the layout {@code classic},
   * so two of them give the same IDs.
   */
  public static Snowmint forTests(InstantSource clock) {
    return new Snowmint(null, clock::millis);
  }

  /**
   * Returns an ID that is greater than all that this client has returned. At a full tick it waits
   * for the next. If the grant has ended it waits up to five seconds for a new one, unless the
   * service is known to be down.
   *
   * @throws SnowmintException if no grant comes, or the client is suspended
   * @throws IllegalStateException if the client is closed
   */
  @Override
  public long nextId() {
    long now = clock.getAsLong();
    long id = minter.nextInOpenTick(now);
    return id > 0 ? id : awaitId(now);
  }

  /** Whether IDs can be minted now, for a readiness probe. */
  public boolean isReady() {
    return health().ready();
  }

  /** Returns the client's state, without waiting for anything. */
  public Health health() {
    var status = minter.status();
    Throwable error = renewer == null ? null : renewer.lastError();
    return new Health(
        status.leftMs() > 0,
        status.node(),
        Duration.ofMillis(status.leftMs()),
        Duration.ofMillis(status.leadMs()),
        error == null ? null : Renewer.describe(error));
  }

  /**
   * Takes apart an ID of the service's layout, whoever minted it.
   *
   * @throws IllegalArgumentException if it is negative, or has more bits than the layout
   */
  public Parts decode(long id) {
    return wholeLayout().decode(id);
  }

  /**
   * Returns the IDs that any node can mint from {@code from} up to, but not including, {@code to}.
   * Null leaves an end open, and a tick that is partly in the range counts whole. The result is
   * empty if the layout has no time in the range.
   */
  public Optional<Bounds> bounds(Instant from, Instant to) {
    return wholeLayout().bounds(from, to);
  }

  /**
   * Gives the node back, before a snapshot of the process. It leaves no thread and no socket. Calls
   * for IDs throw until {@link #resume}.
   */
  public synchronized void suspend() {
    if (renewer == null) {
      minter.stop();
    } else {
      renewer.stop();
    }
  }

  /**
   * Claims a node after {@link #suspend}, as connecting does. Otherwise it does nothing.
   *
   * @throws SnowmintException if no copy gives a grant. The call can be made again.
   * @throws IllegalStateException if the client is closed
   */
  public synchronized void resume() {
    requireOpen();
    if (renewer != null) {
      renewer.start();
    } else if (minter.status().node() == null) {
      minter.accept(new Grant(0, 0, 0, Layout.CLASSIC.lastTick(), Layout.CLASSIC, false, 0, ""));
    }
  }

  /** Gives the node back for good. If the service is silent, that takes a few seconds. */
  @Override
  public synchronized void close() {
    isClosed = true;
    suspend();
  }

  private long awaitId(long now) {
    // The pauses are added up, not timed, so that a freeze of the process does not use up the wait.
    for (long waitedMs = 0; ; now = clock.getAsLong()) {
      long id = minter.next(now);
      if (id > 0) {
        return id;
      } else if (id == Minter.TICK_FULL) {
        awaitEndOfTick(now);
      } else if (id == Minter.STOPPED) {
        requireOpen();
        throw new SnowmintException(Code.SUSPENDED, "the client is suspended", null);
      } else {
        waitedMs += awaitGrant(waitedMs);
      }
    }
  }

  /** Makes one pause, and returns its length. */
  private long awaitGrant(long waitedMs) {
    boolean isInterrupted = Thread.currentThread().isInterrupted();
    if (renewer == null || waitedMs >= GRANT_WAIT_MS || isInterrupted || renewer.isServiceDown()) {
      Throwable cause = renewer == null ? null : renewer.lastError();
      String reason = cause == null ? "no new one has come yet" : Renewer.describe(cause);
      throw new SnowmintException(Code.GRANT_ENDED, "the grant has ended: " + reason, cause);
    }
    if (waitedMs == 0) {
      renewer.hurry();
    }
    long pauseMs = Math.min(1 + waitedMs / 4, 50);
    LockSupport.parkNanos(MILLISECONDS.toNanos(pauseMs));
    return pauseMs;
  }

  private void awaitEndOfTick(long unixMs) {
    Layout layout = minter.layout();
    long tick = layout.tickAt(unixMs);
    long deadline = System.nanoTime() + MILLISECONDS.toNanos(layout.tickMs() + 1000);
    while (true) {
      boolean isLate = System.nanoTime() - deadline > 0;
      long now = clock.getAsLong();
      if (layout.tickAt(now) != tick) {
        return;
      } else if (isLate) {
        String message = "the tick is full, and the clock stands still";
        throw new SnowmintException(Code.CLOCK, message, null);
      }
      // Any sleep is too coarse for the last millisecond.
      LockSupport.parkNanos(MILLISECONDS.toNanos(layout.startOf(tick + 1) - now - 1));
      Thread.yield();
    }
  }

  private Layout wholeLayout() {
    if (!minter.layout().isWhole()) {
      String message = "the service does not tell its whole layout; upgrade it to 0.3 or later";
      throw new SnowmintException(Code.REFUSED, message, null);
    }
    return minter.layout();
  }

  private void requireOpen() {
    if (isClosed) {
      throw new IllegalStateException("the client is closed");
    }
  }
}
