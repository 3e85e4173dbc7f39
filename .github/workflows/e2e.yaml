name: End to end

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: e2e-${{ github.ref }}
  cancel-in-progress: true

jobs:
  kind:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      - uses: azure/setup-helm@v4
        with:
          version: v4.2.0
      - uses: helm/kind-action@v1
        with:
          cluster_name: tenure
          config: .github/e2e/kind.yaml
      - name: Build the image, and load it
        run: |
          docker build --file deploy/Dockerfile --tag tenure:e2e .
          kind load docker-image tenure:e2e --name tenure
      - name: Install Gateway API, cert-manager and Traefik
        run: |
          kubectl apply --server-side -f https://github.com/kubernetes-sigs/gateway-api/releases/download/v1.6.1/standard-install.yaml
          helm install cert-manager cert-manager --repo https://charts.jetstack.io --version v1.21.1 \
            -n cert-manager --create-namespace --set crds.enabled=true --wait
          helm install traefik traefik --repo https://traefik.github.io/charts --version 40.2.0 \
            -n gateway-system --create-namespace -f .github/e2e/traefik.yaml --skip-crds --wait
          kubectl apply -f .github/e2e/gateways.yaml
          kubectl wait gateway --all -n gateway-system --for=condition=Programmed --timeout=3m
      - run: npm ci --include=dev --ignore-scripts --no-audit --no-fund
      - run: >-
          npm run e2e -- --context kind-tenure --values .github/e2e/values.yaml
          --api-gateway 127.0.0.1:8443 --apps-gateway 127.0.0.1:8443 --s3-image chrislusf/seaweedfs:4.18
      - if: failure()
        run: kind export logs "$RUNNER_TEMP/logs" --name tenure
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: kind-logs
          path: ${{ runner.temp }}/logs
