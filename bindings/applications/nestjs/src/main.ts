// Inserts orders, and counts them by their time. The arguments are the two servers' URLs.

import { NestFactory } from "@nestjs/core";
import { Pool } from "pg";

import { Shop, ShopModule } from "./shop";

async function main() {
  const application = await NestFactory.createApplicationContext(ShopModule, { logger: ["error", "warn"] });
  const [shop, database] = [application.get(Shop), new Pool({ connectionString: process.argv[3] })];
  const fromNowOn = shop.ids.bounds(new Date());
  for (let row = 0; row < 100; row++) {
    const { id, item } = await shop.order("nestjs");
    await database.query("INSERT INTO orders VALUES ($1, $2)", [id, item]);
  }
  const count = "SELECT count(*) FROM orders WHERE id BETWEEN $1 AND $2";
  console.log((await database.query(count, [fromNowOn?.first, fromNowOn?.last])).rows[0].count);
  await Promise.all([database.end(), application.close()]);
}

void main();
