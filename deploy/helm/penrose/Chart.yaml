apiVersion: v2
name: penrose
description: The servers and the agent of Penrose, a private profiler for fleets of GPUs
type: application
version: 0.2.0
appVersion: 0.2.0
