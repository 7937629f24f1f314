#!/usr/bin/env bash
# Delivers the score in every form asked for, and only then fails if the gate did.
set -euo pipefail

# shellcheck source-path=SCRIPTDIR
source "${BASH_SOURCE%/*}/environment.sh"

options=(--store "$RUNNER_TEMP/foreshock-store" ${FAIL_ABOVE:+"--fail-above=$FAIL_ABOVE"} ${FAIL_ON:+"--fail-on=$FAIL_ON"})
while read -r plan_file; do
  options+=(${plan_file:+"--plan=$plan_file"})
done <<< "$PLAN_FILES"

gate=0
foreshock() {
  local status=0
  "$RUNNER_TEMP/foreshock/bin/foreshock" "$@" "${options[@]}" || status=$?
  if [ "$status" = 1 ]; then
    gate=1
  else
    return "$status"
  fi
}

foreshock score --format github
if [ -n "$SARIF_FILE" ]; then
  foreshock score --format sarif > "$SARIF_FILE"
fi
if [ "$COMMENT" = true ]; then
  foreshock comment || echo "::warning title=foreshock::The comment could not be posted. See the job summary."
fi
exit "$gate"
