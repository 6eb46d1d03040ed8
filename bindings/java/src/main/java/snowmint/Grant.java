package snowmint;

import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Permission to mint on one node, in the ticks {@code floor < tick <= ceiling}. */
record Grant(
    long node,
    long nodeBits,
    long floor,
    long ceiling,
    Layout layout,
    boolean spread,
    long renewMs,
    String receipt) {

  private static final Pattern FIELD = Pattern.compile("\"(\\w+)\"\\s*:\\s*\"?([\\w.~-]+)");

  /**
   * Reads the service's reply, which is flat JSON with nothing to escape in it.
   *
   * @throws IllegalArgumentException if it is not a grant
   */
  static Grant parse(String json) {
    var fields =
        FIELD
            .matcher(json)
            .results()
            .collect(Collectors.toMap(f -> f.group(1), f -> f.group(2), (first, second) -> first));
    var layout =
        new Layout(
            Long.parseLong(fields.get("epoch_ms")),
            Long.parseLong(fields.get("tick_ms")),
            Integer.parseInt(fields.get("time_shift")),
            Integer.parseInt(fields.get("sequence_shift")),
            Integer.parseInt(fields.get("sequence_bits")),
            Integer.parseInt(fields.getOrDefault("time_bits", "0")),
            Long.parseLong(fields.getOrDefault("node_mask", "0")));
    if (layout.tickMs() < 1 || !fields.containsKey("receipt")) {
      throw new IllegalArgumentException("it has no tick or no receipt");
    }
    return new Grant(
        Long.parseLong(fields.get("node")),
        Long.parseLong(fields.get("node_bits")),
        Long.parseLong(fields.get("floor")),
        Long.parseLong(fields.get("ceiling")),
        layout,
        Boolean.parseBoolean(fields.get("spread")),
        Long.parseLong(fields.getOrDefault("renew_ms", "5000")),
        fields.get("receipt"));
  }
}
