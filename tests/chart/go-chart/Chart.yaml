apiVersion: v2
name: grove-charts
description: The two objects of the Go operator's chart that have immutable fields.
version: 0.0.1
