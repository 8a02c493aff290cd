apiVersion: v2
name: pilot
version: 0.1.0
