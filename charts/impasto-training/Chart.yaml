apiVersion: v2
name: impasto-training
description: Trains an Impasto painter or tagger as a KubeRay RayJob
version: 0.1.0
appVersion: 0.1.0
