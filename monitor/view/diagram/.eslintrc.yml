# The scripts share one scope, so it takes tsc, which reads them together, to find an undefined name.
root: true
extends: eslint:recommended
env: {browser: true, es6: true}
parserOptions: {ecmaVersion: 2019}
rules:
  no-undef: off
  no-unused-vars: [error, {vars: local}]
  eqeqeq: error
  prefer-const: error
  max-len: [error, 120]
  semi: error
  no-restricted-properties: [error, {property: innerHTML, message: "Names must stay text: use textContent."}]
