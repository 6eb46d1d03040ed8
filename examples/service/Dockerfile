# From the root of the repository:
#   .ci/release commands
#   docker build -f examples/service/Dockerfile -t snowmint target/dist

# This image has little but a user with no rights, and the root certificates that a store's TLS needs.
FROM gcr.io/distroless/static-debian13:nonroot
ARG TARGETARCH
COPY --chmod=755 snowmint-linux-$TARGETARCH /snowmint
# An empty value is an error, so a container must be given a store. With the default directory,
# each container would lease the same node and repeat the others' IDs.
ENV SNOWMINT_STORE=""
EXPOSE 7669
ENTRYPOINT ["/snowmint", "serve", "--listen", "0.0.0.0:7669"]
