package snowmint;

import java.time.Instant;
import java.util.Optional;

/**
 * What the bits of an ID mean. A service older than 0.3 leaves {@code timeBits} and {@code
 * nodeMask} at 0. Minting needs neither.
 */
record Layout(
    long epochMs,
    long tickMs,
    int timeShift,
    int sequenceShift,
    int sequenceBits,
    int timeBits,
    long nodeMask) {

  static final Layout CLASSIC = new Layout(1_767_225_600_000L, 1, 22, 0, 12, 41, 1023 << 12);

  long tickAt(long unixMs) {
    return tickMs == 1 ? unixMs - epochMs : Math.floorDiv(unixMs - epochMs, tickMs);
  }

  long startOf(long tick) {
    return epochMs + tick * tickMs;
  }

  long lastTick() {
    return (1L << timeBits) - 1;
  }

  long lastSequence() {
    return (1L << sequenceBits) - 1;
  }

  boolean isWhole() {
    return timeBits > 0;
  }

  boolean mintsLike(Layout other) {
    return epochMs == other.epochMs
        && tickMs == other.tickMs
        && timeShift == other.timeShift
        && sequenceShift == other.sequenceShift
        && sequenceBits == other.sequenceBits;
  }

  Parts decode(long id) {
    if (id < 0 || id >> timeShift > lastTick()) {
      throw new IllegalArgumentException(id + " is not an ID of this layout");
    }
    long node = 0;
    for (int bit = timeShift - 1; bit >= 0; bit--) {
      if ((nodeMask >> bit & 1) == 1) {
        node = node << 1 | id >> bit & 1;
      }
    }
    var time = Instant.ofEpochMilli(startOf(id >> timeShift));
    return new Parts(time, node, id >> sequenceShift & lastSequence());
  }

  Optional<Bounds> bounds(Instant from, Instant to) {
    var epoch = Instant.ofEpochMilli(epochMs);
    var expiry = Instant.ofEpochMilli(startOf(lastTick() + 1));
    Instant start = from == null || from.isBefore(epoch) ? epoch : from;
    Instant end = to == null || to.isAfter(expiry) ? expiry : to;
    if (!start.isBefore(end)) {
      return Optional.empty();
    }
    long first = tickAt(start.toEpochMilli()) << timeShift;
    long last = tickAt(end.minusNanos(1).toEpochMilli()) << timeShift | (1L << timeShift) - 1;
    return Optional.of(new Bounds(first, last));
  }
}
