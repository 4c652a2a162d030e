# A relay behind Caddy, which gets its certificate. Put RELAY_DOMAIN=relay.example.org in .env beside this file.
name: intray

services:
  relay:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command:
      - --public-url=https://${RELAY_DOMAIN:?put RELAY_DOMAIN in deploy/.env}
      - --trust-proxy
    restart: unless-stopped
    cap_drop: [ALL]
    ulimits:
      nofile: 65536
    volumes:
      - relay:/data

  caddy:
    image: caddy:2
    restart: unless-stopped
    environment:
      RELAY_DOMAIN: ${RELAY_DOMAIN}
      RELAY_UPSTREAM: relay:8080
    ports:
      - '80:80'
      - '443:443'
    ulimits:
      nofile: 131072
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - caddy:/data

volumes:
  relay:
  caddy:
