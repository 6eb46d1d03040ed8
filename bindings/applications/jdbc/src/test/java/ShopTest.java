import static org.junit.jupiter.api.Assertions.assertEquals;

import com.fasterxml.jackson.databind.ObjectMapper;
import org.junit.jupiter.api.Test;
import snowmint.Snowmint;

class ShopTest {
  @Test
  void anOrderHasAnIdThatIsAStringInJson() throws Exception {
    var json = new ObjectMapper();
    var order = new Shop(Snowmint.forTests()).order("tea");
    String text = json.writeValueAsString(order);
    assertEquals("{\"id\":\"132271570944000000\",\"item\":\"tea\"}", text);
    assertEquals(order, json.readValue(text, Shop.Order.class));
  }
}
