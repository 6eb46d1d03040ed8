package snowmint;

import static java.lang.System.Logger.Level.INFO;
import static java.lang.System.Logger.Level.WARNING;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import snowmint.SnowmintException.Code;

/** Holds a lease: claims a node, renews it from a thread of its own, and gives it back. */
final class Renewer {
  private static final long CLAIM_MS = 10_000;
  private static final long SHORTEST_PAUSE_MS = 50;
  private static final long LONGEST_RETRY_MS = 1000;
  private static final long NEARLY_ENDED_MS = 1000;

  /** The service counts as down once requests have failed for this long. */
  private static final long DOWN_AFTER_MS = 2000;

  /** A failure that is older than this is from before a freeze, and says nothing about now. */
  private static final long STALE_MS = 2 * (Service.TIMEOUT_MS + LONGEST_RETRY_MS);

  private final System.Logger logger = System.getLogger("snowmint");
  private final Service service;
  private final Minter minter;
  private final LongSupplier clock;

  private volatile Thread thread;

  /** Null unless every copy has failed since the last grant. */
  private volatile Outage outage;

  private long failures;
  private long renewMs;

  /** The times are those at which its first and its latest request were sent. */
  private record Outage(Throwable cause, long firstMs, long latestMs) {
    boolean isFresh(long now) {
      return Math.abs(now - latestMs) < STALE_MS;
    }
  }

  Renewer(Service service, Minter minter, LongSupplier clock) {
    this.service = service;
    this.minter = minter;
    this.clock = clock;
  }

  /** Claims a node, and starts the thread. It does nothing if that is running. */
  void start() {
    if (thread != null) {
      return;
    }
    try {
      claim();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new SnowmintException(Code.UNAVAILABLE, "interrupted while connecting", e);
    }
    thread = new Thread(null, this::run, "snowmint-renewer", 0, false);
    thread.setDaemon(true);
    thread.start();
  }

  /** Ends the thread, stops minting, and gives the node back. */
  void stop() {
    Thread renewing = thread;
    if (renewing == null) {
      return;
    }
    thread = null;
    renewing.interrupt();
    // The thread may still bring in a grant, so it must end first, whatever interrupts this one.
    boolean wasInterrupted = false;
    while (renewing.isAlive()) {
      try {
        renewing.join();
      } catch (InterruptedException e) {
        wasInterrupted = true;
      }
    }
    outage = null;
    service.release(minter.stop());
    if (wasInterrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Cuts the pause before the next request short. */
  void hurry() {
    LockSupport.unpark(thread);
  }

  boolean isServiceDown() {
    Outage known = outage;
    // Any other cause, such as a full heap, lies in this process.
    return known != null
        && known.cause instanceof SnowmintException
        && known.latestMs - known.firstMs >= DOWN_AFTER_MS
        && known.isFresh(clock.getAsLong());
  }

  Throwable lastError() {
    Outage known = outage;
    return known == null ? null : known.cause;
  }

  static String describe(Throwable error) {
    return error instanceof SnowmintException ? error.getMessage() : error.toString();
  }

  private void claim() throws InterruptedException {
    service.begin();
    long deadline = System.nanoTime() + MILLISECONDS.toNanos(CLAIM_MS);
    for (failures = 0; ; Thread.sleep(pauseMs())) {
      try {
        renew();
        return;
      } catch (SnowmintException failure) {
        boolean hasTriedAll = ++failures % service.copies() == 0;
        if (hasTriedAll && (failure.code() == Code.REFUSED || System.nanoTime() - deadline > 0)) {
          throw failure;
        }
      }
    }
  }

  private void run() {
    while (thread != null) {
      // Nothing may end this thread, not even a full heap or a logger that throws.
      try {
        long pauseMs = pauseMs();
        Thread.sleep(Math.min(pauseMs, SHORTEST_PAUSE_MS));
        LockSupport.parkNanos(MILLISECONDS.toNanos(pauseMs - SHORTEST_PAUSE_MS));
        if (thread != null) {
          renewAndReport();
        }
      } catch (Throwable expected) {
        // The next turn tries again.
      }
    }
  }

  private void renewAndReport() {
    Outage known = outage;
    long sentMs = clock.getAsLong();
    try {
      renew();
    } catch (Throwable failure) {
      if (++failures >= service.copies()) {
        long firstMs = known != null && known.isFresh(sentMs) ? known.firstMs : sentMs;
        outage = new Outage(failure, firstMs, sentMs);
        if (known == null) {
          String left =
              "cannot renew the grant, which has " + minter.status().leftMs() + " ms left";
          logger.log(WARNING, left + ": " + describe(failure));
        }
      }
      return;
    }
    outage = null;
    if (known != null) {
      logger.log(INFO, "the grant is renewed again, on node " + minter.status().node());
    }
  }

  private void renew() {
    Grant grant = service.ask(minter.status().leftMs() < NEARLY_ENDED_MS);
    minter.accept(grant);
    renewMs = grant.renewMs();
    failures = 0;
  }

  private long pauseMs() {
    if (failures % service.copies() != 0) {
      return 0;
    }
    long rounds = Math.min(failures / service.copies(), 10);
    long ms = rounds == 0 ? renewMs : Math.min(SHORTEST_PAUSE_MS << rounds, LONGEST_RETRY_MS);
    long leftMs = minter.status().leftMs();
    // Requests come closer together as the grant nears its end. Past the end, retries back off.
    if (leftMs > 0 || rounds == 0) {
      ms = Math.max(SHORTEST_PAUSE_MS, Math.min(ms, leftMs / 3));
    }
    // Up to a quarter less, so that a fleet's requests spread out.
    return (long) (ms * ThreadLocalRandom.current().nextDouble(0.75, 1));
  }
}
