apiVersion: v2
name: architect
description: Keeps a fleet of images on its newest bases, and builds applications on OpenShift.
type: application
version: 0.3.0
appVersion: 0.3.0
