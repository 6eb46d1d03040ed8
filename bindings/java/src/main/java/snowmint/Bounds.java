package snowmint;

/**
 * The IDs of a time range. Both ends are in it, as in SQL's {@code BETWEEN}.
 *
 * @param first the least ID
 * @param last the greatest ID
 */
public record Bounds(long first, long last) {}
