apiVersion: v2
name: pathseal
description: Signs, verifies and agrees keys on elliptic curves, and BGPsec paths, over gRPC
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
