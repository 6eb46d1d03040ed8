import { Test } from "@nestjs/testing";
import { forTests } from "snowmint";

import { Shop, ShopModule } from "./shop";

test("an order has an ID that is a string in JSON, with the time of Jest's clock", async () => {
  const ids = forTests({ now: () => Date.now() });
  const builder = Test.createTestingModule({ imports: [ShopModule] });
  const shop = (await builder.overrideProvider("IDS").useValue(ids).compile()).get(Shop);
  jest.useFakeTimers({ now: new Date("2027-01-01") });

  const order = await shop.order("tea");
  const text = JSON.stringify(order, (_, value) => (typeof value === "bigint" ? String(value) : value));
  expect(text).toBe('{"id":"132271570944000000","item":"tea"}');
  expect(ids.decode(order.id).time).toEqual(new Date("2027-01-01"));
});
