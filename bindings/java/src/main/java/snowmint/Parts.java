package snowmint;

import java.time.Instant;

/**
 * An ID taken apart.
 *
 * @param time the start of the ID's tick
 * @param node all parts of the node, read together from the top bit down
 * @param sequence the ID's number within its tick
 */
public record Parts(Instant time, long node, long sequence) {}
