# One image for the worker, with its Helm, and for the runner. Build it from the repository's root:
#   docker build --file deploy/Dockerfile --tag tenure:0.1.0 .

FROM node:24-bookworm-slim AS build
WORKDIR /build
COPY package.json package-lock.json .npmrc ./
RUN npm ci --include=dev --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

# The sandbox's own download, which verifies the checksum.
FROM build AS helm
RUN node scripts/fetch-helm.js /build/bin

FROM node:24-bookworm-slim
# Helm and the Temporal SDK's core trust the system's certificates, of which the slim image has none.
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
WORKDIR /app
COPY --from=helm /build/bin/helm /usr/local/bin/helm
COPY --from=build /build/node_modules node_modules
COPY --from=build /build/dist dist
COPY package.json LICENSE ./
COPY deploy/chart deploy/chart
COPY deploy/runner deploy/runner
ENV NODE_ENV=production HOME=/tmp
# Otherwise glibc gives each thread an arena of its own, and keeps what was freed in each.
ENV MALLOC_ARENA_MAX=2
USER 65532:65532
EXPOSE 8081 9090
# The runner's command is: node dist/cli.js runner
CMD ["node", "--max-semi-space-size=8", "dist/worker.js"]
