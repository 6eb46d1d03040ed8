# From the root of the repository:
#   .ci/release commands
#   docker build -f examples/service/Dockerfile -t snowmint target/dist
#   docker run -p 7669:7669 -e SNOWMINT_STORE -e SNOWMINT_TOKEN snowmint

# This image has little but a user with no rights, and the root certificates that a store's TLS needs.
FROM gcr.io/distroless/static-debian13:nonroot
ARG TARGETARCH
COPY --chmod=755 snowmint-linux-$TARGETARCH /snowmint
EXPOSE 7669
# This address is beyond loopback, so the container needs SNOWMINT_TOKEN or the argument --no-token.
# A later --listen replaces this one.
ENTRYPOINT ["/snowmint", "serve", "--listen", "0.0.0.0:7669"]
