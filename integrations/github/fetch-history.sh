#!/usr/bin/env bash
# Completes a shallow checkout with every branch and the request's own commits. Checks nothing out.
set -euo pipefail

# Used only if the checkout kept no credentials, and only for this server.
run_git_with_token() {
  # shellcheck disable=SC2016
  local helper='!print_credentials() { echo username=x-access-token; echo "password=$FORESHOCK_TOKEN"; }; print_credentials'
  git -c credential.helper= -c "credential.$GITHUB_SERVER_URL.helper=$helper" "$@"
}

if ! shallow=$(git rev-parse --is-shallow-repository); then
  echo "::error title=foreshock::There is no repository here. Run actions/checkout first."
  exit 2
fi

is_partial=false
fetch=(fetch --quiet --no-tags --no-recurse-submodules)
if [ "$shallow" = true ]; then
  fetch+=(--unshallow)
fi
# A sparse or filtered checkout lacks the contents of old files.
if [ -n "$(git config remote.origin.partialclonefilter)" ]; then
  git config --unset remote.origin.partialclonefilter
  is_partial=true
fi
run_git_with_token "${fetch[@]}" origin "+refs/heads/*:refs/remotes/origin/*" ${HEAD_SHA:+"$HEAD_SHA"}
if [ "$is_partial" = true ]; then
  # `fetch --refetch` would do, but needs git 2.36.
  missing=$(git rev-list --objects --missing=print --all ${HEAD_SHA:+"$HEAD_SHA"} | sed -n 's/^?//p')
  if [ -n "$missing" ]; then
    run_git_with_token -c fetch.negotiationAlgorithm=noop fetch --quiet --no-tags --no-recurse-submodules \
      --no-write-fetch-head --stdin origin <<< "$missing"
  fi
fi
run_git_with_token remote set-head origin --auto > /dev/null

echo "mainline=$(git rev-parse refs/remotes/origin/HEAD)" >> "$GITHUB_OUTPUT"
