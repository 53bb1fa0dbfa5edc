# Three instances that share one pipeline. See docs/deploying.md, which also makes the secret `sidestream`.
apiVersion: v1
kind: ConfigMap
metadata:
  name: sidestream
data:
  pipeline.yaml: |
    name: sensor
    source: { kafka: sensor }
    rule: { threshold: 30 }
    outputs:
      high: { takes: high, main: true, to: [{ kafka: sensor-high }] }
      low: { takes: low, to: [{ kafka: sensor-low }] }
---
apiVersion: apps/v1
kind: StatefulSet # A pod keeps its host name and its volume, and so gets its partitions back after a restart.
metadata:
  name: sidestream
spec:
  serviceName: sidestream-instances
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: sidestream }
  template:
    metadata:
      labels: { app.kubernetes.io/name: sidestream }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # They would add variables that begin with SIDESTREAM_ and KAFKA_.
      terminationGracePeriodSeconds: 15
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: sidestream }
      containers:
        - name: sidestream
          image: sidestream:0.1.0 # Build it from the Dockerfile, and name it as your cluster can pull it.
          args: [run, /etc/sidestream/pipeline.yaml]
          envFrom:
            - secretRef: { name: sidestream }
          env:
            # Named so that no pod starts without it. Each would generate a token of its own.
            - name: SIDESTREAM_TOKEN
              valueFrom:
                secretKeyRef: { name: sidestream, key: SIDESTREAM_TOKEN }
          ports:
            - { name: http, containerPort: 3000 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          # Not /readyz: a restart does not bring back a broker.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: { cpu: 500m, memory: 1Gi }
            limits: { cpu: "2", memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: state, mountPath: /var/lib/sidestream }
            - { name: pipeline, mountPath: /etc/sidestream, readOnly: true }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: pipeline
          configMap: { name: sidestream }
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
---
# For people. A browser stays with one instance, whose cache has the past that it has asked for.
apiVersion: v1
kind: Service
metadata:
  name: sidestream
spec:
  selector: { app.kubernetes.io/name: sidestream }
  sessionAffinity: ClientIP
  ports:
    - { name: http, port: 3000, targetPort: http }
---
# For Prometheus. It also has the instances that are not ready, since those have most to tell.
apiVersion: v1
kind: Service
metadata:
  name: sidestream-instances
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/name: sidestream }
  ports:
    - { name: http, port: 3000, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: sidestream
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: sidestream }
