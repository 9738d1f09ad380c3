# Makes a BuildConfig of architect.yaml sign its images. The Secret "signing" holds cosign.key and cosign.password.
#
#   oc patch bc/NAME --type=json --patch-file templates/openshift/signing.yaml
- op: add
  path: /spec/strategy/customStrategy/secrets/-
  value:
    secretSource:
      name: signing
    mountPath: /u01/signing
- op: add
  path: /spec/strategy/customStrategy/env/-
  value:
    name: SIGN_KEY
    value: /u01/signing/cosign.key
- op: add
  path: /spec/strategy/customStrategy/env/-
  value:
    name: PROVENANCE
    value: "true"
