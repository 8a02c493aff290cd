apiVersion: v2
name: law
version: 1.0.0
description: Renders the one object that it is given as text.
