name: voxken

services:
  voxken:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    image: voxken
    restart: unless-stopped
    ports:
      # Only this machine can connect. Remove "127.0.0.1:" to let in the rest of the network.
      - "127.0.0.1:8000:8000"
      - "127.0.0.1:10300:10300" # Wyoming, which has no token
    environment:
      # Each is passed on only if it is set in your shell, or in .env beside this file.
      VOXKEN_SERVE__TOKEN:
      VOXKEN_LANGUAGES:
      VOXKEN_MODEL:
    volumes:
      - data:/data # profiles, the token and the models
    init: true
    stop_grace_period: 45s # work under way has 30 s to finish
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
