# The matcher and review each keep a folder, for their note of the audit log's newest row and for uploads.
apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  replicas: 1
  strategy: {type: Recreate}
  template:
    spec:
      initContainers:
        - name: setup
          image: checkpoint
          command:
            - sh
            - -c
            - >-
              mkdir -p /site/keys && cp -sn /given/keys/* /site/keys/
              && cp -sn /given/settings/checkpoint.toml /site/ && checkpoint init
          envFrom:
            - secretRef: {name: database}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: site, mountPath: /site}
            - {name: settings, mountPath: /given/settings}
            - {name: keys, mountPath: /given/keys}
      containers:
        - name: stage
          envFrom:
            - secretRef: {name: database}
          volumeMounts:
            - {name: site, mountPath: /site}
            - {name: settings, mountPath: /given/settings}
            - {name: keys, mountPath: /given/keys}
      volumes:
        - {name: settings, secret: {secretName: site-settings, defaultMode: 0440}}
        - {name: keys, secret: {secretName: site-keys, defaultMode: 0440}}
