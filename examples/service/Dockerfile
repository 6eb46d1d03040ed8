# From the root of the repository: docker build -f examples/service/Dockerfile -t snowmint .
FROM rust:1-trixie AS build
WORKDIR /src
COPY . .
RUN cargo install --locked --path . --features cli --root /out

# This image has the root certificates that a store's TLS needs.
FROM gcr.io/distroless/cc-debian13:nonroot
COPY --from=build /out/bin/snowmint /usr/local/bin/snowmint
# An empty value is an error, so a container must be given a store. With the default directory,
# each container would lease the same node and repeat the others' IDs.
ENV SNOWMINT_STORE=""
EXPOSE 7669
ENTRYPOINT ["snowmint", "serve", "--listen", "0.0.0.0:7669"]
