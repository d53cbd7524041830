apiVersion: 0.2.0
kind: ksonnet.io/app
name: flowers
version: 0.0.1
environments:
  default:
    destination: {namespace: flowers-dev, server: "https://dev.example.com"}
    k8sVersion: v1.10.0
    path: default
  prod:
    destination: {namespace: flowers, server: "https://prod.example.com"}
    k8sVersion: v1.10.0
    path: prod
