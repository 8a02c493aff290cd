# What a team keeps in Git and sends with `kubectl apply`.
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  labels: {app.kubernetes.io/name: shop}
data:
  greeting: "Hello, ${name} %{ok}"
  empty: ""
  app.json: |
    {"b": 1, "a": [true]}
binaryData: {logo: /wD/}
---
apiVersion: v1
kind: Secret
metadata: {name: database}
stringData: {password: hunter2-applied}
data: {key: //79/Pv6+fj3}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: shop}
automountServiceAccountToken: false
imagePullSecrets: [{name: registry}]
---
apiVersion: v1
kind: Secret
metadata:
  name: shop-token
  annotations: {kubernetes.io/service-account.name: shop}
type: kubernetes.io/service-account-token
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  labels: {app: shop}
spec:
  replicas: 2
  strategy: {rollingUpdate: {maxUnavailable: 0}}
  selector: {matchLabels: {app: shop}}
  template:
    metadata:
      labels: {app: shop}
      annotations: {kubectl.kubernetes.io/default-container: shop}
    spec:
      serviceAccountName: shop
      securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}
      tolerations: [{key: spot, operator: Exists}]
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: shop}}}
      initContainers:
        - {name: proxy, image: "registry.example.com:5000/proxy", restartPolicy: Always}
      containers:
        - name: shop
          image: shop:1.10
          imagePullPolicy: Always
          ports: [{name: http, containerPort: 8080}]
          env:
            - {name: VERSION, value: "1.10"}
            - {name: EMPTY, value: ""}
            - {name: OPTIONS, value: '{"retries": 3, "query": "a&b"}'}
            - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: CPUS, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
            - {name: PASSWORD, valueFrom: {secretKeyRef: {name: database, key: password}}}
          resources: {requests: {cpu: 100m}, limits: {memory: 128Mi}}
          readinessProbe: {httpGet: {path: /ready, port: http}, periodSeconds: 5}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: settings, mountPath: /etc/shop, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: settings, configMap: {name: settings}}
        - {name: scratch, emptyDir: {}}
        - {name: key, secret: {secretName: database, defaultMode: 256}}
        - {name: token, projected: {sources: [{serviceAccountToken: {path: token}}, {configMap: {name: settings}}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: database}
spec:
  selector: {matchLabels: {app: database}}
  template:
    metadata: {labels: {app: database}}
    spec:
      containers: [{name: database, image: "postgres:17", volumeMounts: [{name: data, mountPath: /data}]}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: logs}
spec:
  selector: {matchLabels: {app: logs}}
  template:
    metadata: {labels: {app: logs}}
    spec:
      containers: [{name: logs, image: "logs:2"}]
      volumes: [{name: logs, hostPath: {path: /var/log}}]
---
apiVersion: v1
kind: Service
metadata: {name: database}
spec:
  clusterIP: None
  selector: {app: database}
  ports: [{port: 5432}]
---
apiVersion: v1
kind: Service
metadata: {name: public}
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local
  sessionAffinity: ClientIP
  selector: {app: shop}
  ports: [{port: 80, targetPort: http}]
---
apiVersion: v1
kind: Service
metadata: {name: mainframe}
spec: {clusterIP: None}
---
apiVersion: v1
kind: Endpoints
metadata: {name: mainframe}
subsets: [{addresses: [{ip: 192.0.2.7}], ports: [{port: 23}]}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: uploads}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop
  annotations: {nginx.ingress.kubernetes.io/rewrite-target: /}
spec:
  tls: [{hosts: [shop.example.com], secretName: tls}]
  rules:
    - host: shop.example.com
      http:
        paths: [{path: /, pathType: ImplementationSpecific, backend: {service: {name: public, port: {number: 80}}}}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: inside}
spec:
  podSelector: {}
  ingress: [{from: [{podSelector: {}}], ports: [{port: 8080}]}]
  egress: [{}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}
  minReplicas: 2
  maxReplicas: 5
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}]
  behavior: {scaleDown: {stabilizationWindowSeconds: 60}}
---
apiVersion: v1
kind: LimitRange
metadata: {name: limits}
spec:
  limits: [{type: Container, max: {ephemeral-storage: 1Gi}}]
