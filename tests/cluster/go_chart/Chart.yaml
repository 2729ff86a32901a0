apiVersion: v2
name: grove-charts
description: The objects of the Go operator's chart, with an idle web server in place of the operator
version: 0.1.0-alpha.1
