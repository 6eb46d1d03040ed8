"""A program that leases a node at import, before the server forks its workers."""

import snowmint

generator = snowmint.Generator()


def application(environ, start_response):
    if environ["PATH_INFO"] == "/ready":
        health = generator.health()
        status = "200 OK" if health.ready else "503 Service Unavailable"
        body = health.reason or "ready"
    else:
        status, body = "200 OK", "".join(f"{id}\n" for id in generator.take(1000))
    start_response(status, [("Content-Type", "text/plain"), ("Cache-Control", "no-store")])
    return [body.encode()]
