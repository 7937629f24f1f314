name: foreshock

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  merge_group: # A required check must also report in a merge queue.
  push:
    branches: [main] # Keeps the cache warm for every pull request.

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: foreshock-${{ github.ref }}
  cancel-in-progress: true

jobs:
  risk:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: OWNER/foreshock@main
