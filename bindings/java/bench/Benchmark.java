import java.util.Arrays;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;
import snowmint.Snowmint;

/** Times the client beside the textbook generator. Its argument is the service's URL. */
final class Benchmark {
  private static final int CALLS = 2_000_000;
  private static final int WARM_UP = 3;
  private static final int ROUNDS = 15;

  /** Keeps the compiler from dropping the calls. */
  static volatile long sink;

  /** It has 20 sequence bits, so that it too stays below its cap. */
  private static final class Textbook {
    private long lastMs;
    private long sequence;

    synchronized long nextId() {
      long now = System.currentTimeMillis();
      if (now < lastMs) {
        throw new IllegalStateException("the clock went back");
      }
      sequence = now == lastMs ? (sequence + 1) & 0xfffff : 0;
      while (sequence == 0 && now == lastMs) {
        now = System.currentTimeMillis();
      }
      lastMs = now;
      return (now - 1_767_225_600_000L) << 24 | 1 << 20 | sequence;
    }
  }

  public static void main(String[] arguments) throws InterruptedException {
    try (var ids = Snowmint.connect(arguments[0])) {
      LongSupplier[] rivals = {ids::nextId, new Textbook()::nextId};
      for (LongSupplier rival : rivals) {
        if (LongStream.generate(rival).limit(100_000).distinct().count() != 100_000) {
          throw new AssertionError("an ID was repeated");
        }
      }
      for (int threads = 1; threads <= 2; threads++) {
        double[][] times = new double[2][ROUNDS];
        for (int round = -WARM_UP; round < ROUNDS; round++) {
          for (int rival = 0; rival < 2; rival++) {
            times[rival][Math.max(round, 0)] = nanosPerId(rivals[rival], threads);
          }
        }
        double ours = median(times[0]);
        double textbook = median(times[1]);
        System.out.printf(
            "%d thread(s): snowmint %.1f ns, textbook %.1f ns, ratio %.2f%n",
            threads, ours, textbook, ours / textbook);
      }
    }
  }

  private static double nanosPerId(LongSupplier ids, int count) throws InterruptedException {
    Runnable mint =
        () -> {
          long sum = 0;
          for (int call = 0; call < CALLS / count; call++) {
            sum += ids.getAsLong();
          }
          sink = sum;
        };
    var threads = new Thread[count];
    Arrays.setAll(threads, index -> new Thread(mint));
    long start = System.nanoTime();
    Arrays.stream(threads).forEach(Thread::start);
    for (Thread thread : threads) {
      thread.join();
    }
    return (double) (System.nanoTime() - start) / CALLS;
  }

  private static double median(double[] times) {
    Arrays.sort(times);
    return times[times.length / 2];
  }
}
