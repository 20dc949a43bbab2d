FROM node:24-slim AS build
WORKDIR /source
COPY . .
# The `prepare` script builds dist/, which holds all that the server needs.
RUN npm ci

FROM node:24-slim
ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000
WORKDIR /app
COPY --from=build /source/dist dist
USER node
EXPOSE 3000
HEALTHCHECK CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/healthz`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
CMD ["node", "dist/cli/towpath.cjs", "serve"]
