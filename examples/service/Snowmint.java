import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;

/** A prefetching client of `snowmint serve`, for Java 17 or later. Threads can share one. */
public final class Snowmint {
    private record Batch(long[] ids, long fetchedAt) {}

    private final HttpClient http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final HttpRequest request;
    private final Duration maxAge;
    private Batch current = new Batch(new long[0], 0);
    private int used;
    private CompletableFuture<Batch> spare;

    /** The token may be null. IDs that were fetched more than maxAge ago are thrown away. */
    public Snowmint(String url, String token, int batch, Duration maxAge) {
        if (maxAge.toMillis() < 100) throw new IllegalArgumentException("maxAge must be at least 100 ms");
        var builder = HttpRequest.newBuilder(URI.create(url.replaceAll("/+$", "") + "/ids?n=" + batch));
        if (token != null) builder.header("Authorization", "Bearer " + token.strip());
        this.request = builder.POST(HttpRequest.BodyPublishers.noBody()).build();
        this.maxAge = maxAge;
    }

    /** A new ID. After a failure, call it again. */
    public synchronized long nextId() throws IOException, InterruptedException {
        while (used == current.ids.length || System.nanoTime() - current.fetchedAt > maxAge.toNanos()) {
            var next = spare == null || spare.isCompletedExceptionally() ? fetch() : spare;
            spare = null;
            try {
                current = next.get();
                used = 0;
            } catch (ExecutionException failure) {
                throw new IOException("no IDs from snowmint: " + failure.getCause(), failure.getCause());
            }
        }
        if (used == current.ids.length / 2) spare = fetch();
        return current.ids[used++];
    }

    private CompletableFuture<Batch> fetch() {
        // The service may close an idle connection just as a request is sent on it, so try twice.
        return send().exceptionallyCompose(failure -> send()).thenApply(reply -> {
            if (reply.statusCode() != 200) {
                throw new IllegalStateException(reply.statusCode() + " " + reply.body().strip());
            }
            return new Batch(reply.body().lines().mapToLong(Long::parseLong).toArray(), System.nanoTime());
        }).orTimeout(10, TimeUnit.SECONDS);
    }

    private CompletableFuture<HttpResponse<String>> send() {
        return http.sendAsync(request, HttpResponse.BodyHandlers.ofString());
    }
}
