import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import snowmint.IdGenerator;
import snowmint.Snowmint;
import snowmint.SnowmintException;

/** Lets the conformance suite drive the Java client. */
final class Driver {
  private static volatile long offsetMs;

  public static void main(String[] urls) throws IOException {
    // The usual format takes two lines.
    System.setProperty("java.util.logging.SimpleFormatter.format", "%4$s %5$s%n");
    Snowmint ids;
    try {
      ids = connect(urls);
    } catch (RuntimeException e) {
      System.out.println(describe(e));
      return;
    }
    System.out.println("ok");
    var commands = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = commands.readLine()) != null; ) {
      try {
        System.out.println(obey(ids, line.split(" ")));
      } catch (RuntimeException e) {
        System.out.println(describe(e));
      }
    }
  }

  private static Snowmint connect(String[] urls) {
    if (urls.length == 0) {
      return Snowmint.forTests(() -> Instant.parse("2027-01-01T00:00:00Z").plusMillis(offsetMs));
    }
    return Snowmint.builder(urls)
        .token(System.getenv("SNOWMINT_TOKEN"))
        .name(URLDecoder.decode(System.getenv("CLIENT_NAME"), StandardCharsets.UTF_8))
        .clock(() -> Instant.ofEpochMilli(System.currentTimeMillis() + offsetMs))
        .connect();
  }

  private static String obey(Snowmint ids, String[] words) {
    switch (words[0]) {
      case "mint" -> {
        var callers = Stream.of(words).skip(1).map(count -> mint(ids, Integer.parseInt(count)));
        var lines = callers.toList().stream().map(CompletableFuture::join);
        return lines.collect(Collectors.joining("\n"));
      }
      case "ready" -> {
        return line(ids.isReady());
      }
      case "health" -> {
        var health = ids.health();
        long leftMs = health.grantLeft().toMillis();
        return line(
            health.ready(), health.node(), leftMs, health.lead().toMillis(), health.lastError());
      }
      case "decode" -> {
        var parts = ids.decode(Long.parseLong(words[1]));
        return line(parts.time().toEpochMilli(), parts.node(), parts.sequence());
      }
      case "bounds" -> {
        var bounds = ids.bounds(time(words[1]), time(words[2]));
        return bounds.map(range -> line(range.first(), range.last())).orElse("-");
      }
      case "clock" -> offsetMs = Long.parseLong(words[1]);
      case "suspend" -> ids.suspend();
      case "resume" -> ids.resume();
      case "close" -> ids.close();
      default -> throw new AssertionError(words[0]);
    }
    return "ok";
  }

  private static CompletableFuture<String> mint(IdGenerator ids, int count) {
    return CompletableFuture.supplyAsync(
        () -> {
          var line = new StringBuilder();
          try {
            for (int call = 0; call < count; call++) {
              line.append(ids.nextId()).append(' ');
            }
          } catch (RuntimeException e) {
            line.append(describe(e));
          }
          return line.toString();
        },
        work -> new Thread(work).start());
  }

  private static Instant time(String word) {
    return word.equals("-") ? null : Instant.ofEpochMilli(Long.parseLong(word));
  }

  private static String line(Object... values) {
    var words = Stream.of(values).map(value -> value == null ? "-" : value.toString());
    return words.collect(Collectors.joining(" "));
  }

  private static String describe(RuntimeException error) {
    if (error instanceof SnowmintException known) {
      return line("error", known.code(), error.getMessage());
    }
    String code = error instanceof IllegalStateException ? "CLOSED" : "INVALID";
    return line("error", code, error.getMessage());
  }
}
