"""The programs that run tfgen: Kustomize, Helm, Argo CD, and those that read a rendered folder."""
