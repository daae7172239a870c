apiVersion: 1
providers:
  - {name: Checkpoint, options: {path: /dashboards}}
