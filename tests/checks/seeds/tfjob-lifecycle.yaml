apiVersion: kubeflow.org/v1
kind: TFJob
metadata: {name: ranker}
spec:
  tfReplicaSpecs:
    Worker:
      restartPolicy: Never
      template:
        spec:
          os: {name: linux}
          hostname: trainer
          subdomain: ranker
          shareProcessNamespace: true
          terminationGracePeriodSeconds: 60
          dnsPolicy: None
          dnsConfig:
            nameservers: [192.0.2.1]
            searches: [example.com]
            options: [{name: ndots, value: "2"}]
          hostAliases: [{ip: 192.0.2.7, hostnames: [files.example.com]}]
          readinessGates: [{conditionType: example.com/ready}]
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            fsGroup: 2000
            fsGroupChangePolicy: OnRootMismatch
            supplementalGroups: [3000]
            seccompProfile: {type: RuntimeDefault}
            sysctls: [{name: net.core.somaxconn, value: "1024"}]
          initContainers:
            - {name: fetch, image: registry.example.com/fetch:1, command: [fetch]}
            - name: proxy
              image: registry.example.com/proxy:1
              restartPolicy: Always
              startupProbe: {tcpSocket: {port: 8080}, failureThreshold: 30}
          containers:
            - name: tensorflow
              image: registry.example.com/ranker:1.4
              resources: {requests: {cpu: 1}}
              resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                runAsGroup: 1000
                procMount: Default
                capabilities: {drop: [ALL], add: [IPC_LOCK]}
                seccompProfile: {type: Localhost, localhostProfile: profiles/train.json}
                appArmorProfile: {type: RuntimeDefault}
              livenessProbe:
                httpGet:
                  path: /health
                  port: tfjob-port
                  scheme: HTTP
                  httpHeaders: [{name: X-Probe, value: live}]
                initialDelaySeconds: 5
                successThreshold: 1
                terminationGracePeriodSeconds: 10
              readinessProbe: {grpc: {port: 2222}, periodSeconds: 5, successThreshold: 2}
              lifecycle:
                postStart: {exec: {command: [touch, /tmp/started]}}
                preStop: {sleep: {seconds: 45}}
