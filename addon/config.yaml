name: voxken
version: 0.1.0
slug: voxken
description: Speech to text that knows who is speaking, and speech out
arch: [aarch64, amd64]
startup: services
host_network: true  # mDNS discovery does not cross the add-ons' own network
timeout: 40  # the server drains for 30 s
backup_exclude: [cache, hub]  # models can be downloaded again; profiles cannot
options:
  model: base
  languages: []
  vocabulary: []
  port: 8000
schema:
  model: str
  languages: [str]
  vocabulary: [str]
  port: port
