import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** Uses the Java client as clients.rs describes. */
class UseClient {
    public static void main(String[] arguments) throws Exception {
        var ids = new Snowmint(arguments[0], arguments[1], 100, Duration.ofSeconds(60));
        var threads = IntStream.range(0, 4).mapToObj(n -> new Thread(() -> {
            try {
                for (int i = 0; i < 2500; i++) System.out.println(ids.nextId());
            } catch (Exception failure) {
                throw new RuntimeException(failure);
            }
        })).toList();
        threads.forEach(Thread::start);
        for (var thread : threads) thread.join();

        var fresh = new Snowmint(arguments[0] + "/", arguments[1], 100, Duration.ofMillis(200));
        System.out.println(fresh.nextId());
        Thread.sleep(400);
        System.out.println(fresh.nextId());

        try {
            new Snowmint(arguments[0], null, 100, Duration.ofSeconds(60)).nextId();
        } catch (IOException failure) {
            System.out.println(failure.getMessage());
        }

        survivesAConnectionThatClosesUnderARequest();
    }

    /** The service does that by chance, so this server stands in for it. */
    static void survivesAConnectionThatClosesUnderARequest() throws Exception {
        var server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        var requests = new AtomicInteger();
        server.createContext("/", exchange -> {
            if (requests.incrementAndGet() > 1) {
                exchange.sendResponseHeaders(200, 0);
                exchange.getResponseBody().write("7\n8\n".getBytes());
            }
            exchange.close();
        });
        server.start();
        try {
            var url = "http://127.0.0.1:" + server.getAddress().getPort();
            long id = new Snowmint(url, null, 2, Duration.ofSeconds(60)).nextId();
            if (id != 7) throw new AssertionError(id);
        } finally {
            server.stop(0);
        }
    }
}
