import com.fasterxml.jackson.annotation.JsonFormat;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Instant;
import snowmint.Bounds;
import snowmint.IdGenerator;
import snowmint.Snowmint;

/** Inserts orders, and counts them by their time. The arguments are the two servers' URLs. */
record Shop(IdGenerator ids) {
  record Order(@JsonFormat(shape = JsonFormat.Shape.STRING) long id, String item) {}

  Order order(String item) {
    return new Order(ids.nextId(), item);
  }

  public static void main(String[] urls) throws SQLException {
    try (var ids = Snowmint.connect(urls[0]);
        var database = DriverManager.getConnection(urls[1]);
        var insert = database.prepareStatement("INSERT INTO orders VALUES (?, ?)");
        var count =
            database.prepareStatement("SELECT count(*) FROM orders WHERE id BETWEEN ? AND ?")) {
      Bounds fromNowOn = ids.bounds(Instant.now(), null).orElseThrow();
      for (int row = 0; row < 100; row++) {
        Order order = new Shop(ids).order("jdbc");
        insert.setLong(1, order.id());
        insert.setString(2, order.item());
        insert.executeUpdate();
      }
      count.setLong(1, fromNowOn.first());
      count.setLong(2, fromNowOn.last());
      var rows = count.executeQuery();
      rows.next();
      System.out.println(rows.getInt(1));
    }
  }
}
