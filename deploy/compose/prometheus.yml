global:
  scrape_interval: 10s
  evaluation_interval: 10s
rule_files: [rules.yml]
alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]
scrape_configs:
  - job_name: checkpoint
    static_configs:
      - targets: ["matcher:9470", "review:9471", "capture:9472"]
    dns_sd_configs:
      - {names: [worker], type: A, port: 9473}
