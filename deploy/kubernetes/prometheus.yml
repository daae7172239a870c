# Add this job to the cluster's Prometheus, with ../prometheus/rules.yml. The rules need its name.
scrape_configs:
  - job_name: checkpoint
    scrape_interval: 10s
    kubernetes_sd_configs:
      - {role: pod, namespaces: {names: [checkpoint]}}
    relabel_configs:
      - {source_labels: [__meta_kubernetes_pod_container_port_name], regex: metrics, action: keep}
      - {source_labels: [__meta_kubernetes_pod_name], target_label: instance}
