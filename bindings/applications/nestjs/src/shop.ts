import { Inject, Injectable, Logger, Module } from "@nestjs/common";
import { type Client, connect } from "snowmint";

@Injectable()
export class Shop {
  @Inject("IDS") readonly ids!: Client;

  async order(item: string) {
    return { id: await this.ids.nextIdAsync(), item };
  }

  onApplicationShutdown() {
    return this.ids.close();
  }
}

const useFactory = () => connect(process.argv[2], { name: "shop", logger: new Logger("ids") });

@Module({ providers: [Shop, { provide: "IDS", useFactory }] })
export class ShopModule {}
