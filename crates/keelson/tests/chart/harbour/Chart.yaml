apiVersion: v2
name: harbour
version: 1.0.0
appVersion: "2.0"
