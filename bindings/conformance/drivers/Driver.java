import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import snowmint.Snowmint;

/** Lets the conformance suite drive the Java client. */
final class Driver {
  private static volatile long offsetMs;

  public static void main(String[] urls) throws IOException {
    Snowmint ids;
    try {
      ids =
          Snowmint.builder(urls)
              .token(System.getenv("SNOWMINT_TOKEN"))
              .clock(() -> Instant.ofEpochMilli(System.currentTimeMillis() + offsetMs))
              .connect();
    } catch (RuntimeException e) {
      System.out.println("error " + e.getMessage());
      return;
    }
    System.out.println("ok");
    var commands = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = commands.readLine()) != null; ) {
      String[] words = line.split(" ");
      switch (words[0]) {
        case "mint" -> {
          var callers = Stream.of(words).skip(1).map(count -> mint(ids, Integer.parseInt(count)));
          callers.toList().forEach(caller -> System.out.println(caller.join()));
        }
        case "ready" -> System.out.println(ids.isReady());
        case "clock" -> {
          offsetMs = Long.parseLong(words[1]);
          System.out.println("ok");
        }
        case "close" -> {
          ids.close();
          System.out.println("ok");
        }
        default -> throw new IllegalArgumentException(line);
      }
    }
  }

  private static CompletableFuture<String> mint(Snowmint ids, int count) {
    return CompletableFuture.supplyAsync(
        () -> {
          var line = new StringBuilder();
          try {
            for (int call = 0; call < count; call++) {
              line.append(ids.nextId()).append(' ');
            }
          } catch (RuntimeException e) {
            line.append("error ").append(e.getMessage());
          }
          return line.toString();
        },
        work -> new Thread(work).start());
  }
}
