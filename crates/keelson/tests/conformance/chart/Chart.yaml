apiVersion: v2
name: any-object
version: 1.0.0
