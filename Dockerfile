FROM node:24-bookworm-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends busybox-static tini
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN node scripts/build.ts && cluster/rootfs.sh node /layers/node && cluster/rootfs.sh code /layers/code

FROM scratch
COPY --from=build /layers/node /
COPY --from=build /layers/code /
USER 65532:65532
# Left alone, the young heap grows to tens of MiB under load and saves little time.
ENTRYPOINT ["/opt/dagjob/runtime/ld.so", "--library-path", "/opt/dagjob/runtime/lib", "/opt/dagjob/runtime/node", "--max-semi-space-size=4", "/opt/dagjob/dist/operator.js"]
