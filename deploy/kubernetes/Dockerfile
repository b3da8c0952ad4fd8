# From the top of the repository: docker build -f deploy/kubernetes/Dockerfile -t dayahead .
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /dayahead ./cmd/dayahead

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /usr/share/zoneinfo /usr/share/zoneinfo
COPY --from=build /dayahead /dayahead
USER 65532:65532
ENTRYPOINT ["/dayahead"]
