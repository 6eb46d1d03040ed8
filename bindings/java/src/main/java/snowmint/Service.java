package snowmint;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.net.UnknownHostException;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongSupplier;
import snowmint.SnowmintException.Code;

/**
 * The copies of the service. One thread at a time may use it.
 *
 * <p>It does without {@code HttpClient}, which has threads of its own that cannot be stopped, and
 * uses the common pool. Each request has a new connection, so none can go dead unnoticed.
 */
final class Service {
  static final int TIMEOUT_MS = 4000;
  private static final int RELEASE_TIMEOUT_MS = 1000;
  private static final int SLOW_MS = 500;
  private static final int LONGEST_REPLY = 4096;
  private static final int MOST_ATTEMPTS = 16;

  private final List<String> urls;
  private final String token;
  private final String givenName;
  private final LongSupplier clock;

  /** A number for each request since the last grant. They tell a lost answer from a clone. */
  private final List<String> attempts = new ArrayList<>();

  private String name;
  private String receipt;

  /** The copy that gave the last grant, and the one to ask next. */
  private int granter;

  private int current;

  private record Reply(int status, String body) {}

  Service(List<String> urls, String token, String name, LongSupplier clock) {
    if (urls.isEmpty()) {
      throw new IllegalArgumentException("give at least one URL");
    }
    this.urls = urls.stream().map(Service::checked).toList();
    this.token = token == null ? "" : token.strip();
    this.givenName = name == null ? "" : name.strip();
    this.clock = clock;
    if (!this.token.matches("\\p{Graph}*")) {
      throw new IllegalArgumentException("a token has only ASCII letters, digits and punctuation");
    }
    current = ThreadLocalRandom.current().nextInt(urls.size());
  }

  int copies() {
    return urls.size();
  }

  /** Starts as a new client, with nothing that a clone of this process would share. */
  void begin() {
    attempts.clear();
    receipt = null;
    name = givenName.isEmpty() ? ProcessHandle.current().pid() + "@" + host() : givenName;
  }

  /** Asks one copy for a grant. After a failure, the next call asks the next copy. */
  Grant ask(boolean mayStartAfresh) {
    int asked = current;
    String url = urls.get(asked);
    current = (current + 1) % urls.size();
    long sentMs = clock.getAsLong();
    Reply reply = send("POST", url, receipt == null ? "" : "&receipt=" + receipt, TIMEOUT_MS);
    // A copy that cannot read the receipt, as during a rolling deploy, can still give a new node.
    if (reply.status == 400 && receipt != null && mayStartAfresh) {
      reply = send("POST", url, "", TIMEOUT_MS);
    }
    if (reply.status != 200) {
      // To the service, a request that was slow on its way seems to come from a wrong clock.
      boolean wasLate = reply.status == 400 && clock.getAsLong() - sentMs > SLOW_MS;
      boolean mayPass =
          wasLate || reply.status == 429 || reply.status >= 500 && reply.status != 501;
      String message = url + " answered " + reply.status + ": " + reply.body;
      throw new SnowmintException(mayPass ? Code.UNAVAILABLE : Code.REFUSED, message, null);
    }
    try {
      Grant grant = Grant.parse(reply.body);
      attempts.clear();
      receipt = grant.receipt();
      granter = asked;
      current = asked;
      return grant;
    } catch (IllegalArgumentException e) {
      String message = url + " answered with something that is not a grant";
      throw new SnowmintException(Code.REFUSED, message, e);
    }
  }

  /** Tries once to give the node back. The service would take a second try for a loss of data. */
  void release(long lastTick) {
    try {
      String query = "&receipt=" + receipt + "&last=" + lastTick;
      send("DELETE", urls.get(granter), query, RELEASE_TIMEOUT_MS);
    } catch (SnowmintException expected) {
      // The node is free when the lease ends.
    }
  }

  private Reply send(String method, String url, String query, int timeoutMs) {
    if (attempts.size() == MOST_ATTEMPTS) {
      attempts.remove(1);
    }
    // A generator that was kept would give the same numbers in each clone of this process.
    attempts.add(HexFormat.of().toHexDigits(new SecureRandom().nextLong()));
    HttpURLConnection http = null;
    try {
      var uri = URI.create(url + "/grants?now=" + clock.getAsLong() + query);
      http = (HttpURLConnection) uri.toURL().openConnection();
      http.setRequestMethod(method);
      http.setConnectTimeout(timeoutMs);
      http.setReadTimeout(timeoutMs);
      http.setInstanceFollowRedirects(false);
      http.setRequestProperty("Connection", "close");
      http.setRequestProperty("Snowmint-Attempts", String.join(",", attempts));
      http.setRequestProperty(
          "Snowmint-Client", URLEncoder.encode(name, UTF_8).replace("+", "%20"));
      if (!token.isEmpty()) {
        http.setRequestProperty("Authorization", "Bearer " + token);
      }
      // In streaming mode, the JDK never sends a request again by itself. It drops a 401's body.
      http.setDoOutput(true);
      http.setFixedLengthStreamingMode(0);
      http.getOutputStream().close();
      int status = http.getResponseCode();
      if (status == 401) {
        return new Reply(status, "the token is missing or wrong");
      }
      try (var body = status < 400 ? http.getInputStream() : http.getErrorStream()) {
        byte[] bytes = body == null ? new byte[0] : body.readNBytes(LONGEST_REPLY);
        if (bytes.length < Math.min(http.getContentLengthLong(), LONGEST_REPLY)) {
          throw new IOException("the answer was cut short");
        }
        return new Reply(status, new String(bytes, UTF_8).strip());
      }
    } catch (IOException e) {
      throw new SnowmintException(Code.UNAVAILABLE, "cannot reach " + url + ": " + e, e);
    } finally {
      if (http != null) {
        http.disconnect();
      }
    }
  }

  private static String host() {
    try {
      String host = InetAddress.getLocalHost().getHostName();
      return host.substring(0, Math.min(host.length(), 64));
    } catch (UnknownHostException e) {
      return System.getenv().getOrDefault("HOSTNAME", "unknown");
    }
  }

  /** The message leaves out the text, which may hold a password. */
  private static String checked(String text) {
    String url = text.strip().replaceFirst("/+$", "");
    try {
      if (url.matches("(?i)https?://[^/@?#][^@?#]*") && new URI(url).toURL().getPort() < 65536) {
        return url;
      }
    } catch (URISyntaxException | MalformedURLException expected) {
      // It is refused below.
    }
    throw new IllegalArgumentException(
        "give each URL as http://HOST:PORT or https://HOST:PORT, with no password or query");
  }
}
