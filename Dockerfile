# See docs/deploying.md. The image needs glibc, for the lock library.
FROM node:22-slim AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# Packing builds. The image gets what the package has, and the locked versions of what that needs.
RUN npm pack --silent \
  && tar -xzf sidestream-*.tgz \
  && cp package-lock.json package/ \
  && npm ci --prefix package --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:22-slim
COPY --from=build /src/package /opt/sidestream
RUN ln -s /opt/sidestream/dist/server/cli/main.js /usr/local/bin/sidestream \
  && install -d -o 1000 -g 0 -m 770 /var/lib/sidestream
# Beyond loopback every request needs a token. Without SIDESTREAM_TOKEN, one is generated and printed.
ENV NODE_ENV=production SIDESTREAM_HOST=0.0.0.0 SIDESTREAM_STATE=/var/lib/sidestream
# The image's user `node`, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
WORKDIR /var/lib/sidestream
VOLUME /var/lib/sidestream
EXPOSE 3000
HEALTHCHECK --interval=30s --timeout=10s --start-period=30s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:3000/healthz').then((reply) => process.exit(reply.ok ? 0 : 1))"]
ENTRYPOINT ["sidestream"]
CMD ["demo"]
