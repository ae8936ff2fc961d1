# For the collector's party. Copy alerts.yml and the collector's `password`, `metrics.token` and
# `tls.crt` next to this file. See docs/operator/monitoring.md.
rule_files:
  - alerts.yml

scrape_configs:
  # The results, for grafana.json. A read token serves as a password too.
  - job_name: penrose-results
    scheme: https
    metrics_path: /v1/metrics
    scrape_interval: 1m
    scrape_timeout: 1m
    basic_auth:
      username: prometheus
      password_file: password
    tls_config:
      ca_file: tls.crt
    static_configs: &collector
      - targets: ["127.0.0.1:8443"]

  # The server itself, for alerts.yml. The other roles take a job like this one, each in its own
  # party's Prometheus: their exact counts must not reach the collector.
  - job_name: penrose-collector
    scheme: https
    scrape_interval: 1m
    authorization:
      credentials_file: metrics.token
    tls_config:
      ca_file: tls.crt
    static_configs: *collector
