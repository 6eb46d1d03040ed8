"""The manual's application, with more routes."""

from fastapi.responses import PlainTextResponse

import snowmint
from shop.api import Order, app
from snowmint.pydantic import SnowflakeId


@app.post("/as_an_orm_does")
async def as_an_orm_does() -> Order:
    return Order(id=snowmint.next_id())


@app.get("/orders/{id}")
async def unrelated(id: SnowflakeId) -> Order:
    return Order(id=id)


@app.exception_handler(snowmint.SnowmintError)
async def explain(_request, error):
    return PlainTextResponse(str(error), 503)
