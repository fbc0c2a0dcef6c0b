# Scrapes a pathseald that was started with --metrics-listen 127.0.0.1:9790.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules.yml
  - alerts.yml

scrape_configs:
  # The rules and the dashboard expect these job names.
  - job_name: pathseal
    static_configs:
      - targets: ["127.0.0.1:9790"]
  # Remove this one if you run no gateway.
  - job_name: pathseal-gateway
    static_configs:
      - targets: ["127.0.0.1:9793"]
