import java.io.IOException;
import java.time.Duration;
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
    }
}
