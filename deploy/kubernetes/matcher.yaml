apiVersion: apps/v1
kind: Deployment
metadata: {name: matcher}
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: matcher}
  template:
    metadata:
      labels: {app.kubernetes.io/component: matcher}
    spec:
      containers:
        - name: stage
          command: [checkpoint, matcher]
          env:
            - {name: CHECKPOINT_MATCHER__LISTEN, value: "tcp://0.0.0.0:8471"}
          ports:
            - {name: matcher, containerPort: 8471}
            - {name: metrics, containerPort: 9470}
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 2Gi}
      volumes:
        - {name: site, persistentVolumeClaim: {claimName: matcher}}
---
apiVersion: v1
kind: Service
metadata: {name: matcher}
spec:
  selector: {app.kubernetes.io/component: matcher}
  publishNotReadyAddresses: true  # without its database it still holds flags, to store later
  ports:
    - {name: matcher, port: 8471}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: matcher}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 2Gi}
