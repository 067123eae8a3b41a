FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /image/hookline ./cmd/hookline
# SQLite spills large sorts to /tmp.
RUN install -D -m 644 -t /image/etc/ssl/certs /etc/ssl/certs/ca-certificates.crt && \
    install -d -m 700 -o 65532 -g 65532 /image/data && \
    install -d -m 1777 /image/tmp

FROM scratch
COPY --from=build /image /
USER 65532:65532
ENV HOOKLINE_LISTEN=0.0.0.0:8080 HOOKLINE_DATA_DIR=/data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["/hookline"]
CMD ["serve"]
