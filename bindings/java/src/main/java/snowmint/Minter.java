package snowmint;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.LongSupplier;
import snowmint.SnowmintException.Code;

/**
 * Turns grants into IDs, and never waits. Callers share the open tick without a lock. All else,
 * which happens at most once a tick, is under this object's lock.
 */
final class Minter {
  // What the calls give in place of an ID, which is always above 0.
  static final long TICK_FULL = 0;
  static final long GRANT_ENDED = -1;
  static final long STOPPED = -2;

  private static final Tick NO_TICK = new Tick(Long.MIN_VALUE, 0, Layout.CLASSIC, 0);

  private final LongSupplier clock;

  /** Whether a full tick must wait for the clock. A test's clock may never move. */
  private final boolean isPaced;

  private volatile Tick open = NO_TICK;
  private volatile Layout layout;

  /** Null while the client is suspended or closed. */
  private Grant grant;

  /** The floor of the first of the grants that the current one extends. */
  private long floor;

  /** The last tick that was opened. It only rises, which keeps the IDs unique and rising. */
  private long lastTick;

  /** The clock's own tick when that one was opened. It is less if the IDs lead the clock. */
  private long openedAt;

  /** A tick in which IDs are being minted. */
  private static final class Tick {
    /**
     * The callers write to the next sequence, so it is in the middle of an otherwise empty array.
     */
    private static final int NEXT = 7;

    final AtomicLongArray cacheLine = new AtomicLongArray(2 * NEXT + 1);
    final long endMs;
    final long tickAndNode;
    final long lastSequence;
    final int sequenceShift;

    Tick(long endMs, long tickAndNode, Layout layout, long nextSequence) {
      cacheLine.setPlain(NEXT, nextSequence);
      this.endMs = endMs;
      this.tickAndNode = tickAndNode;
      this.lastSequence = layout.lastSequence();
      this.sequenceShift = layout.sequenceShift();
    }

    long take(long now) {
      long sequence = now < endMs ? cacheLine.getAndIncrement(NEXT) : Long.MAX_VALUE;
      return sequence <= lastSequence ? tickAndNode | sequence << sequenceShift : TICK_FULL;
    }

    boolean isFull() {
      return cacheLine.get(NEXT) > lastSequence;
    }
  }

  /** The node, or null, with the time that the grant lasts if every tick is used, and the lead. */
  record Status(Long node, long leftMs, long leadMs) {}

  Minter(LongSupplier clock, boolean isPaced) {
    this.clock = clock;
    this.isPaced = isPaced;
  }

  /** An ID from the open tick, or else {@link #TICK_FULL}. */
  long nextInOpenTick(long now) {
    return open.take(now);
  }

  /** An ID, from a new tick if need be, or else the reason that there is none. */
  synchronized long next(long now) {
    // Another caller may have just opened one.
    long id = open.take(now);
    if (id > 0 || grant == null) {
      return id > 0 ? id : STOPPED;
    }
    if (now < open.endMs) {
      // The tick is full. A reading from before it was opened would pass for a step of the clock.
      now = clock.getAsLong();
    }
    long clockTick = layout.tickAt(now);
    if (!isPaced && (clockTick < 1 || clockTick > layout.lastTick())) {
      throw new SnowmintException(Code.CLOCK, "set the test's clock between 2026 and 2095", null);
    }
    // Ticks follow at the clock's pace, so that IDs never get further ahead of it.
    if (isPaced && now < open.endMs && (clockTick == lastTick || clockTick == openedAt)) {
      return TICK_FULL;
    }
    long tick = nextTick(now);
    if (tick > grant.ceiling()) {
      return GRANT_ENDED;
    }
    // After a full tick, the caller needs all of the next one.
    boolean isSpread = grant.spread() && !(tick == lastTick + 1 && open.isFull());
    long first = isSpread ? ThreadLocalRandom.current().nextLong() & layout.lastSequence() / 2 : 0;
    long tickAndNode = tick << layout.timeShift() | grant.nodeBits();
    lastTick = tick;
    openedAt = clockTick;
    open = new Tick(layout.startOf(tick + 1), tickAndNode, layout, first + 1);
    return tickAndNode | first << layout.sequenceShift();
  }

  /** Mints under {@code next} from now on. */
  synchronized void accept(Grant next) {
    if (layout != null && !layout.mintsLike(next.layout())) {
      String message = "the service has another layout than before; restart the client to use it";
      throw new SnowmintException(Code.REFUSED, message, null);
    }
    if (layout == null || next.layout().isWhole()) {
      layout = next.layout();
    }
    if (grant == null || next.node() != grant.node() || next.floor() != grant.ceiling()) {
      // It replaces the last grant, which the store may have forgotten.
      open = NO_TICK;
      floor = next.floor();
    }
    grant = next;
  }

  /** Stops minting until the next grant, and returns the last tick that has any ID. */
  synchronized long stop() {
    open = NO_TICK;
    grant = null;
    return lastTick;
  }

  Layout layout() {
    return layout;
  }

  synchronized Status status() {
    if (grant == null) {
      return new Status(null, 0, 0);
    }
    long now = clock.getAsLong();
    long tick = now < open.endMs && !open.isFull() ? lastTick : nextTick(now);
    long leadMs = Math.max(0, layout.startOf(tick) - now);
    long leftMs = Math.max(0, layout.startOf(grant.ceiling() + 1) - now - leadMs);
    return new Status(grant.node(), leftMs, leadMs);
  }

  private long nextTick(long now) {
    return Math.max(Math.max(lastTick, floor) + 1, layout.tickAt(now));
  }
}
