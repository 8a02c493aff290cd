apiVersion: v2
name: quay
version: 1.2.3
appVersion: "9"
dependencies:
  - {name: pilot, version: 0.1.0}
