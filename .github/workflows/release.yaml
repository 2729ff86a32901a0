# Publishes a release when its tag is pushed. docs/releasing.md lists the settings that this needs.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  CONTAINER_REGISTRY: ${{ vars.CONTAINER_REGISTRY }}

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - name: Check the repository's settings
        env:
          HAS_LOGIN: ${{ secrets.REGISTRY_USERNAME != '' && secrets.REGISTRY_PASSWORD != '' }}
        run: |
          if [[ -z $CONTAINER_REGISTRY || $HAS_LOGIN != true ]]; then
            echo "::error::Set the variable CONTAINER_REGISTRY and the secrets REGISTRY_USERNAME and REGISTRY_PASSWORD"
            exit 1
          fi
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make setup
      - run: .venv/bin/nox --session release -- --tag "$GITHUB_REF_NAME"
      - run: make test-install
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist/
          if-no-files-found: error

  # Last comes what people find first, so that a release never names an image that is not there.
  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: azure/setup-helm@v4
      - name: Log in to the registry
        env:
          USERNAME: ${{ secrets.REGISTRY_USERNAME }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          host=${CONTAINER_REGISTRY%%/*}
          printenv PASSWORD | docker login "$host" --username "$USERNAME" --password-stdin
          printenv PASSWORD | helm registry login "$host" --username "$USERNAME" --password-stdin
      - name: Push the images
        run: |
          for image in grove-operator grove-install-crds grove-initc; do
            docker buildx build --push --platform linux/amd64,linux/arm64 --target "$image" \
              --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
              --label "org.opencontainers.image.revision=$GITHUB_SHA" \
              --tag "${CONTAINER_REGISTRY%/}/$image:$GITHUB_REF_NAME" .
          done
      - name: Push the chart
        run: helm push dist/grove-charts-*.tgz "oci://${CONTAINER_REGISTRY%/}"
      # The wheels go to no package index: there, `grove` and `grove-cli` are other projects.
      - name: Create the GitHub release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          prerelease=false
          if [[ $GITHUB_REF_NAME == *-* ]]; then prerelease=true; fi
          gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes --prerelease=$prerelease
