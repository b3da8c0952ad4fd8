# From the top of the repository: docker build -f deploy/kubernetes/Dockerfile -t dayahead .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.release=$VERSION" -o /image/usr/bin/dayahead ./cmd/dayahead
RUN cd /image \
 && install -D -m 644 /etc/ssl/certs/ca-certificates.crt etc/ssl/certs/ca-certificates.crt \
 && install -D -m 644 /src/LICENSE usr/share/doc/dayahead/LICENSE \
 && /src/deploy/notices >usr/share/doc/dayahead/NOTICES \
 && install -d etc/dayahead var/lib /empty \
 && install -d -m 1777 tmp \
 && echo dayahead:x:65532:65532::/var/lib/dayahead:/sbin/nologin >etc/passwd

# It has no shell, none of Slurm's tools and no program to copy data with.
FROM scratch
COPY --from=build /image /
COPY --from=build --chown=65532:65532 /empty /var/lib/dayahead
ENV PATH=/usr/bin
USER 65532:65532
WORKDIR /etc/dayahead
ENTRYPOINT ["/usr/bin/dayahead"]
