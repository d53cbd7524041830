name: manifests
on: [push, pull_request]
permissions:
  contents: read
defaults:
  run:
    shell: bash # with pipefail
jobs:
  check:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        environment: [dev, prod]
    env:
      ENVIRONMENT: ${{ matrix.environment }}
    steps:
    - uses: actions/checkout@v4
      with: {fetch-depth: 0} # for `tfgen diff`
    - uses: actions/setup-python@v5
      with: {python-version: "3.13"}
    # Pin both programs: another version may give a job another hash, and so train it again.
    - name: Install tfgen and Kustomize
      env:
        TFGEN_SOURCE: ${{ vars.TFGEN_SOURCE }}
      run: |
        pip install "${TFGEN_SOURCE:?Set this repository variable to git+URL@TAG of tfgen}"
        go install sigs.k8s.io/kustomize/kustomize/v5@v5.8.1
        echo "$(go env GOPATH)/bin" >> "$GITHUB_PATH"
    # First, so that a fault is annotated in the file that you edit.
    - name: Validate the job files and overlays
      run: tfgen validate --strict --format github base components "overlays/$ENVIRONMENT"
    - name: Check that the rendered folder is up to date
      run: |
        kustomize build --enable-alpha-plugins --enable-exec "overlays/$ENVIRONMENT" |
          tfgen generate - -o "rendered/$ENVIRONMENT" --check
    - name: Validate the result
      run: tfgen validate --strict "rendered/$ENVIRONMENT"
    - name: Say what the pull request will do
      if: github.event_name == 'pull_request'
      env:
        BASE: origin/${{ github.base_ref }}
      run: |
        tfgen diff --base "$BASE" "rendered/$ENVIRONMENT" --format markdown --fail-on refused |
          tee -a "$GITHUB_STEP_SUMMARY"
