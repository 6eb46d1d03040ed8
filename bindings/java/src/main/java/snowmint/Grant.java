package snowmint;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Permission to mint on one node, in the ticks {@code floor < tick <= ceiling}. */
record Grant(
    long nodeBits,
    long floor,
    long ceiling,
    long epochMs,
    long tickMs,
    int timeShift,
    int sequenceShift,
    int sequenceBits,
    String receipt) {

  /** Reads the service's reply, which is flat JSON with nothing to escape in it. */
  static Grant parse(String json) {
    return new Grant(
        Long.parseLong(field(json, "node_bits")),
        Long.parseLong(field(json, "floor")),
        Long.parseLong(field(json, "ceiling")),
        Long.parseLong(field(json, "epoch_ms")),
        Long.parseLong(field(json, "tick_ms")),
        Integer.parseInt(field(json, "time_shift")),
        Integer.parseInt(field(json, "sequence_shift")),
        Integer.parseInt(field(json, "sequence_bits")),
        field(json, "receipt"));
  }

  private static String field(String json, String name) {
    Matcher value = Pattern.compile('"' + name + "\"\\s*:\\s*\"?([\\w.]+)").matcher(json);
    if (!value.find()) {
      throw new IllegalArgumentException("the reply is not a grant");
    }
    return value.group(1);
  }

  /** The grant to mint under from now on: both together if this one extends {@code last}. */
  Grant after(Grant last) {
    long from = nodeBits == last.nodeBits && floor == last.ceiling ? last.floor : floor;
    return new Grant(
        nodeBits, from, ceiling, epochMs, tickMs, timeShift, sequenceShift, sequenceBits, receipt);
  }

  long tickAt(long unixMs) {
    return tickMs == 1 ? unixMs - epochMs : Math.floorDiv(unixMs - epochMs, tickMs);
  }

  /** The first Unix millisecond after {@code tick}. */
  long endOf(long tick) {
    return epochMs + (tick + 1) * tickMs;
  }

  long id(long tick, long sequence) {
    return tick << timeShift | nodeBits | sequence << sequenceShift;
  }
}
