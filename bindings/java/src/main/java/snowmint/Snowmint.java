package snowmint;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.InstantSource;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;

/**
 * Mints Snowflake IDs in this process. A daemon thread keeps a grant from {@code snowmint serve}
 * well ahead of the clock, so no call waits for the network. Share one among all of your threads.
 *
 * <pre>{@code
 * Snowmint ids = Snowmint.connect("http://localhost:7669");
 * long id = ids.nextId();
 * }</pre>
 */
public final class Snowmint implements AutoCloseable {
  private static final long CONNECT_SECONDS = 10;
  private static final long SHORTEST_PAUSE_MS = 50;
  private static final long LONGEST_RETRY_MS = 1000;
  private static final long LONGEST_PAUSE_MS = 5000;

  private final Service service;
  private final InstantSource clock;
  private final Thread refresher = new Thread(this::refresh, "snowmint-refresher");
  private final Semaphore refreshNow = new Semaphore(0);

  /** Each is replaced only by a later one, which is what keeps the IDs unique and rising. */
  private final AtomicReference<Tick> tick = new AtomicReference<>(new Tick(-1, 0, 0, 0));

  private volatile Grant grant;
  private volatile SnowmintException lastFailure;
  private volatile boolean isClosed;

  /** A tick in which IDs have been minted. As a number, it is the next sequence. */
  @SuppressWarnings("serial")
  private static final class Tick extends AtomicLong {
    final long number;
    final long nodeBits;
    final long endMs;

    /** The clock's own tick when this one was opened. It is less if the IDs lead the clock. */
    final long openedAt;

    Tick(long number, long nodeBits, long endMs, long openedAt) {
      super(1);
      this.number = number;
      this.nodeBits = nodeBits;
      this.endMs = endMs;
      this.openedAt = openedAt;
    }

    boolean isOpen(Grant grant, long now) {
      return now < endMs && nodeBits == grant.nodeBits() && number > grant.floor();
    }
  }

  /** The settings of a client. */
  public static final class Builder {
    private final List<String> urls;
    private String token;
    private InstantSource clock = InstantSource.system();

    private Builder(List<String> urls) {
      this.urls = urls;
    }

    /** Sends the service's {@code SNOWMINT_TOKEN}, unless it is null or empty. */
    public Builder token(String token) {
      this.token = token;
      return this;
    }

    /** Reads the time from this clock, which is mostly for tests. */
    public Builder clock(InstantSource clock) {
      this.clock = Objects.requireNonNull(clock);
      return this;
    }

    /**
     * Gets the first grant. If the service is down or busy, it tries for about ten seconds.
     *
     * @throws SnowmintException if no copy gives a grant
     * @throws IllegalArgumentException if a URL or the token cannot be used
     */
    public Snowmint connect() {
      var service = new Service(urls, token, clock);
      try {
        var ids = new Snowmint(service, clock, firstGrant(service));
        ids.refresher.setDaemon(true);
        ids.refresher.start();
        return ids;
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new SnowmintException("interrupted while connecting", e);
      }
    }
  }

  private Snowmint(Service service, InstantSource clock, Grant grant) {
    this.service = service;
    this.clock = clock;
    this.grant = grant;
  }

  /** Starts the settings of a client. The URLs are copies of one service, on one store. */
  public static Builder builder(String... urls) {
    return new Builder(List.of(urls));
  }

  /** Short for {@code builder(urls).connect()}. */
  public static Snowmint connect(String... urls) {
    return builder(urls).connect();
  }

  /**
   * Returns an ID that is greater than all that this client has returned. If the current tick has
   * none left, it waits for the next.
   *
   * @throws SnowmintException if the grant has ended. The client then recovers by itself.
   * @throws IllegalStateException if the client is closed
   */
  public long nextId() {
    while (true) {
      if (isClosed) {
        throw new IllegalStateException("the client is closed");
      }
      long now = clock.millis();
      // In this order, the grant is never older than the tick.
      Tick last = tick.get();
      Grant grant = this.grant;
      if (last.isOpen(grant, now)) {
        long sequence = last.getAndIncrement();
        if (sequence >>> grant.sequenceBits() == 0) {
          return grant.id(last.number, sequence);
        }
        // Ticks follow at the clock's pace, so that IDs never get further ahead of it.
        now = clock.millis();
        long clockTick = grant.tickAt(now);
        if (clockTick == last.number || clockTick == last.openedAt) {
          awaitEndOf(clockTick, grant);
          continue;
        }
      }
      long number = nextTick(last, grant, now);
      if (number > grant.ceiling()) {
        throw grantEnded();
      }
      var next = new Tick(number, grant.nodeBits(), grant.endOf(number), grant.tickAt(now));
      if (tick.compareAndSet(last, next)) {
        return grant.id(number, 0);
      }
    }
  }

  /** Whether IDs can be minted now, for a readiness probe. */
  public boolean isReady() {
    return !isClosed && msLeft() > 0;
  }

  /** Stops the background thread. Later calls for IDs throw. */
  @Override
  public void close() {
    isClosed = true;
    refresher.interrupt();
  }

  private static long nextTick(Tick last, Grant grant, long now) {
    return Math.max(Math.max(last.number, grant.floor()) + 1, grant.tickAt(now));
  }

  private void awaitEndOf(long clockTick, Grant grant) {
    long deadline = System.nanoTime() + MILLISECONDS.toNanos(grant.tickMs() + 1000);
    while (true) {
      boolean isLate = System.nanoTime() - deadline > 0;
      long now = clock.millis();
      if (grant.tickAt(now) != clockTick) {
        return;
      } else if (isLate) {
        throw new SnowmintException("the tick is full, and the clock stands still", null);
      }
      // Any sleep is too coarse for the last millisecond.
      LockSupport.parkNanos(MILLISECONDS.toNanos(grant.endOf(clockTick) - now - 1));
      Thread.yield();
    }
  }

  private SnowmintException grantEnded() {
    if (refreshNow.availablePermits() == 0) {
      refreshNow.release();
    }
    SnowmintException cause = lastFailure;
    String reason = cause == null ? "a new one is on its way" : cause.getMessage();
    return new SnowmintException("the grant has ended: " + reason, cause);
  }

  /** How long the grant lasts if every tick is used. */
  private long msLeft() {
    Tick last = tick.get();
    Grant grant = this.grant;
    long now = clock.millis();
    boolean hasRoom = last.isOpen(grant, now) && last.get() >>> grant.sequenceBits() == 0;
    long number = hasRoom ? last.number : nextTick(last, grant, now);
    return grant.endOf(grant.ceiling()) - Math.max(now, grant.endOf(number - 1));
  }

  private static Grant firstGrant(Service service) throws InterruptedException {
    long deadline = System.nanoTime() + SECONDS.toNanos(CONNECT_SECONDS);
    for (long retryMs = SHORTEST_PAUSE_MS; ; retryMs = longer(retryMs)) {
      try {
        return service.ask(null);
      } catch (SnowmintException failure) {
        if (failure.isLasting || System.nanoTime() - deadline > 0) {
          throw failure;
        }
        Thread.sleep(jittered(retryMs));
      }
    }
  }

  private void refresh() {
    long retryMs = SHORTEST_PAUSE_MS;
    try {
      while (!isClosed) {
        Thread.sleep(jittered(retryMs));
        if (lastFailure == null) {
          long pauseMs = Math.min(msLeft() / 3, LONGEST_PAUSE_MS) - SHORTEST_PAUSE_MS;
          refreshNow.tryAcquire(jittered(pauseMs), MILLISECONDS);
        }
        try {
          grant = service.ask(grant.receipt()).after(grant);
          refreshNow.drainPermits();
          lastFailure = null;
          retryMs = SHORTEST_PAUSE_MS;
        } catch (SnowmintException failure) {
          lastFailure = failure;
          retryMs = longer(retryMs);
        }
      }
    } catch (InterruptedException expected) {
      // The client was closed.
    }
  }

  private static long longer(long retryMs) {
    return Math.min(2 * retryMs, LONGEST_RETRY_MS);
  }

  /** Up to a quarter less, so that a fleet's requests spread out. */
  private static long jittered(long ms) {
    return (long) (ms * ThreadLocalRandom.current().nextDouble(0.75, 1));
  }
}
