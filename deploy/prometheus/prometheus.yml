# For a site on this machine. Give each site a job of its own, named checkpoint or checkpoint-SOMETHING.
global:
  scrape_interval: 10s
  evaluation_interval: 10s
rule_files: [rules.yml]
alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]
scrape_configs:
  - job_name: checkpoint
    static_configs:
      # The matcher, review, capture and the first worker. Further workers take 9474 and up.
      - targets: ["127.0.0.1:9470", "127.0.0.1:9471", "127.0.0.1:9472", "127.0.0.1:9473"]
