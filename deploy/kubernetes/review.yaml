# Put an Ingress with TLS in front of the Service, and name it in review.public_url.
apiVersion: apps/v1
kind: Deployment
metadata: {name: review}
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: review}
  template:
    metadata:
      labels: {app.kubernetes.io/component: review}
    spec:
      containers:
        - name: stage
          command: [checkpoint, review]
          env:
            - {name: CHECKPOINT_REVIEW__HOST, value: 0.0.0.0}
          ports:
            - {name: review, containerPort: 8470}
            - {name: metrics, containerPort: 9471}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 3Gi}
      volumes:
        - {name: site, persistentVolumeClaim: {claimName: review}}
---
apiVersion: v1
kind: Service
metadata: {name: review}
spec:
  selector: {app.kubernetes.io/component: review}
  publishNotReadyAddresses: true  # without its database it still tells reviewers what is wrong
  ports:
    - {name: review, port: 8470}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: review}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
