apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/component: worker}
    spec:
      containers:
        - name: stage
          command: [checkpoint, worker]
          volumeMounts:
            - {name: settings, mountPath: /site/checkpoint.toml, subPath: checkpoint.toml}
            - {name: keys, mountPath: /site/keys}
          ports:
            - {name: metrics, containerPort: 9473}
          resources:
            requests: {cpu: 500m, memory: 384Mi}
            limits: {memory: 1Gi}
      volumes:
        - {name: settings, secret: {secretName: worker-settings, defaultMode: 0440}}
        - {name: keys, secret: {secretName: stage-keys, defaultMode: 0440}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: worker}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
  minReplicas: 2
  maxReplicas: 16
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}
