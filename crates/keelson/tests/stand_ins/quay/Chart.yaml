apiVersion: v2
name: quay
version: 1.2.3
appVersion: "9"
