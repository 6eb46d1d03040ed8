package snowmint;

/** No grant could be had, or no ID can be minted now. The message names the cause. */
public final class SnowmintException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Whether the service refused for a reason that does not pass by itself. */
  final boolean isLasting;

  SnowmintException(String message, Throwable cause, boolean isLasting) {
    super(message, cause);
    this.isLasting = isLasting;
  }

  SnowmintException(String message, Throwable cause) {
    this(message, cause, false);
  }
}
