package snowmint;

/** No grant could be had, or no ID can be minted now. The message names the cause. */
public final class SnowmintException extends RuntimeException {
  private static final long serialVersionUID = 2;

  /** What went wrong. */
  public enum Code {
    /** The service cannot be reached, is busy, or has no free node. That may pass. */
    UNAVAILABLE,
    /** The service has refused for a reason that does not pass by itself, such as the token. */
    REFUSED,
    /** The grant has ended, and no new one has come. The client recovers by itself. */
    GRANT_ENDED,
    /** The client is suspended. */
    SUSPENDED,
    /** The clock stands still, or a test's clock is outside the layout's time. */
    CLOCK
  }

  private final Code code;

  SnowmintException(Code code, String message, Throwable cause) {
    super(message, cause);
    this.code = code;
  }

  /** Returns what went wrong. */
  public Code code() {
    return code;
  }
}
