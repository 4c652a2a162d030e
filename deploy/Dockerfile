# From the repository's root: docker build -f deploy/Dockerfile -t intray-relay .
FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN node scripts/build.ts cli && npm prune --omit=dev --ignore-scripts

FROM node:24-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/out/cli out/cli
RUN chmod +x out/cli/intray.js \
  && ln -s /app/out/cli/intray.js /usr/local/bin/intray \
  && install -d -o node -m 700 /data
USER node
ENV INTRAY_RELAY_DATA=/data
VOLUME /data
EXPOSE 8080
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:8080/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["intray", "relay", "serve", "--host", "0.0.0.0"]
