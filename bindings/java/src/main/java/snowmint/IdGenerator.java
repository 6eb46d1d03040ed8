package snowmint;

/** What code that only needs IDs can depend on. {@link Snowmint} is one, and so is a lambda. */
@FunctionalInterface
public interface IdGenerator {
  /** Returns a new ID. */
  long nextId();
}
