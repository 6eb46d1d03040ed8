package snowmint;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeoutException;

/** The copies of the service. One thread at a time may use it. */
final class Service {
  private static final long TIMEOUT_SECONDS = 5;

  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final List<String> urls;
  private final String token;
  private final InstantSource clock;
  private int current;

  Service(List<String> urls, String token, InstantSource clock) {
    if (urls.isEmpty()) {
      throw new IllegalArgumentException("give at least one URL");
    }
    this.urls = urls.stream().map(Service::checked).toList();
    this.token = token == null ? "" : token.strip();
    this.clock = clock;
    if (!this.token.matches("\\p{Graph}*")) {
      throw new IllegalArgumentException("a token has only ASCII letters, digits and punctuation");
    }
    current = ThreadLocalRandom.current().nextInt(urls.size());
  }

  /** The message leaves out the text, which may hold a password. */
  private static String checked(String text) {
    String url = text.strip().replaceFirst("/+$", "");
    try {
      var uri = new URI(url);
      if (url.matches("(?i)https?://[^@?#]+") && uri.getHost() != null && uri.getPort() < 65536) {
        return url;
      }
    } catch (URISyntaxException expected) {
      // It is refused below.
    }
    throw new IllegalArgumentException(
        "give each URL as http://HOST:PORT or https://HOST:PORT, with no password or query,"
            + " and no _ in the host");
  }

  /** Asks each copy in turn until one gives a grant, and stays with that one. */
  Grant ask(String receipt) throws InterruptedException {
    for (int left = urls.size() - 1; ; left--) {
      try {
        return ask(urls.get(current), receipt);
      } catch (SnowmintException failure) {
        current = (current + 1) % urls.size();
        if (left == 0) {
          throw failure;
        }
      }
    }
  }

  private Grant ask(String url, String receipt) throws InterruptedException {
    String query = "?now=" + clock.millis() + (receipt == null ? "" : "&receipt=" + receipt);
    var request = HttpRequest.newBuilder(URI.create(url + "/grants" + query));
    if (!token.isEmpty()) {
      request.header("Authorization", "Bearer " + token);
    }
    request.POST(HttpRequest.BodyPublishers.noBody());
    // A request's own timeout would not cover the reply's body.
    var pending = http.sendAsync(request.build(), BodyHandlers.ofString());
    try {
      var reply = pending.get(TIMEOUT_SECONDS, SECONDS);
      int status = reply.statusCode();
      if (status != 200) {
        String message = url + " answered " + status + ": " + reply.body().strip();
        boolean isLasting = status == 501 || status < 500 && status != 429;
        throw new SnowmintException(message, null, isLasting);
      }
      return Grant.parse(reply.body());
    } catch (ExecutionException e) {
      throw new SnowmintException("cannot reach " + url + ": " + e.getCause(), e.getCause());
    } catch (TimeoutException e) {
      throw new SnowmintException(url + " gave no answer in " + TIMEOUT_SECONDS + " s", e);
    } catch (IllegalArgumentException e) {
      throw new SnowmintException(url + " answered with something that is not a grant", e, true);
    } finally {
      pending.cancel(true);
    }
  }
}
