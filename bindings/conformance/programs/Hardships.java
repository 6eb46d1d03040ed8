import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import snowmint.Snowmint;

/** Puts the Java client through the hardship that the first argument names. The second is a URL. */
final class Hardships {
  /** Longer than the tests' term. */
  private static final Duration LONG = Duration.ofSeconds(5);

  private static Object[] ballast;

  /** An application that keeps its client in a static field. */
  public static final class Application {
    static final Snowmint IDS = connect();

    static {
      IDS.nextId();
      IDS.close();
    }

    private Application() {}
  }

  public static void main(String[] arguments) throws Exception {
    System.setProperty("url", arguments[1]);
    switch (arguments[0]) {
      case "full-pool" -> fillTheCommonPool();
      case "full-heap" -> fillTheHeap();
      case "redeploys" -> redeploy();
      default -> throw new IllegalArgumentException(arguments[0]);
    }
    System.out.println("ok");
  }

  private static Snowmint connect() {
    return Snowmint.builder(System.getProperty("url"))
        .token(System.getenv("SNOWMINT_TOKEN"))
        .connect();
  }

  private static void fillTheCommonPool() {
    var ids = connect();
    long end = System.nanoTime() + LONG.toNanos();
    IntStream.range(0, 64)
        .parallel()
        .forEach(
            task -> {
              while (System.nanoTime() - end < 0) {
                ids.nextId();
                LockSupport.parkNanos(10_000_000);
              }
            });
  }

  private static void fillTheHeap() throws InterruptedException {
    var ids = connect();
    long ms = LONG.toMillis();
    // The first use of a method can need memory.
    Thread.sleep(1);
    for (int size = 1 << 16; size > 0; ) {
      try {
        var more = new Object[size];
        more[0] = ballast;
        ballast = more;
      } catch (OutOfMemoryError e) {
        size /= 2;
      }
    }
    Thread.sleep(ms);
    ballast = null;
    ids.nextId();
  }

  private static void redeploy() throws Exception {
    var loaders = new ArrayList<WeakReference<ClassLoader>>();
    for (int deployment = 0; deployment < 5; deployment++) {
      loaders.add(deploy());
    }
    for (int collection = 0; loaders.stream().anyMatch(it -> it.get() != null); collection++) {
      if (collection == 50) {
        throw new AssertionError("a class loader has leaked");
      }
      System.gc();
      Thread.sleep(100);
    }
  }

  /** As a servlet container does, it loads the application and the client afresh. */
  private static WeakReference<ClassLoader> deploy() throws Exception {
    URL[] path = {source(Hardships.class), source(Snowmint.class)};
    try (var loader = new URLClassLoader(path, ClassLoader.getPlatformClassLoader())) {
      Thread.currentThread().setContextClassLoader(loader);
      Class.forName("Hardships$Application", true, loader);
      return new WeakReference<>(loader);
    } finally {
      Thread.currentThread().setContextClassLoader(null);
    }
  }

  private static URL source(Class<?> type) {
    return type.getProtectionDomain().getCodeSource().getLocation();
  }
}
