# A claim for collections, checkpoints and bundles, on a cluster of one node. The folder must be writable
# by user 1000. With more nodes, use a ReadWriteMany storage class, or S3.
apiVersion: v1
kind: PersistentVolume
metadata:
  name: impasto-data
spec:
  storageClassName: impasto-data
  capacity: { storage: 20Gi }
  accessModes: [ReadWriteMany]
  hostPath: { path: /var/tmp/impasto-data, type: DirectoryOrCreate }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: impasto-data
spec:
  storageClassName: impasto-data
  accessModes: [ReadWriteMany]
  resources:
    requests: { storage: 20Gi }
