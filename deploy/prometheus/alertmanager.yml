route:
  receiver: operators
  group_by: [job, alertname]
  group_wait: 5s
  group_interval: 30s
  repeat_interval: 4h
receivers:
  # Nobody is told until you add an address here: webhook_configs, email_configs or another of Alertmanager's.
  - name: operators
