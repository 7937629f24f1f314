# Scores each merge request. See docs/guides/gitlab.md.
#
# The stage `.post` exists in every project, and GitLab creates no pipeline for its jobs alone. So these jobs
# only join the project's own pipelines, and never make one that passes in place of its tests.

foreshock:
  image: python:3.15
  stage: .post
  needs: []
  interruptible: true
  resource_group: foreshock-$CI_COMMIT_REF_SLUG
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH && $CI_OPEN_MERGE_REQUESTS
  variables:
    GIT_DEPTH: "0"
    FORESHOCK_SOURCE: git+https://github.com/OWNER/foreshock@main
  cache:
    key: foreshock
    paths: [.foreshock-store]
    when: always
  before_script:
    - python -I -m pip install --quiet "$FORESHOCK_SOURCE"
  script:
    # A branch pipeline only names its merge request, so the variables of a merge request pipeline are looked up.
    - |
      if [ -z "${CI_MERGE_REQUEST_IID:-}" ]; then
        request=${CI_OPEN_MERGE_REQUESTS%%,*}
        project=${request%!*}
        variables=$(
          curl --fail --silent --show-error --header "JOB-TOKEN: $CI_JOB_TOKEN" \
            "$CI_API_V4_URL/projects/${project//\//%2F}/merge_requests/${request##*!}" |
            python -I -c 'import json, sys; r = json.load(sys.stdin); print(r["iid"], r["project_id"], r["target_branch"], ",".join(r["labels"]))'
        )
        read -r CI_MERGE_REQUEST_IID CI_MERGE_REQUEST_PROJECT_ID CI_MERGE_REQUEST_TARGET_BRANCH_NAME CI_MERGE_REQUEST_LABELS <<< "$variables"
        export CI_MERGE_REQUEST_IID CI_MERGE_REQUEST_PROJECT_ID CI_MERGE_REQUEST_TARGET_BRANCH_NAME CI_MERGE_REQUEST_LABELS
        export CI_MERGE_REQUEST_PROJECT_URL="$CI_SERVER_URL/$project"
      fi
    # A fork's pipeline has the fork as its origin, and the gate must come from the target project.
    - |
      target=origin
      if [ "$CI_PROJECT_ID" != "$CI_MERGE_REQUEST_PROJECT_ID" ]; then target="$CI_MERGE_REQUEST_PROJECT_URL.git"; fi
      git fetch --quiet --no-tags "$target" "+refs/heads/*:refs/remotes/origin/*"
      git remote set-head origin "$CI_DEFAULT_BRANCH"
    - |
      status=0
      foreshock score --store .foreshock-store --format gitlab > foreshock-code-quality.json || status=$?
      if [ "$status" -le 1 ]; then
        foreshock comment --store .foreshock-store || [ $? = 1 ] || echo "The comment could not be posted."
      fi
      exit "$status"
  artifacts:
    when: always
    reports:
      codequality: foreshock-code-quality.json

# GitLab shows a request's findings only if the target branch has a report to compare them with.
foreshock-baseline:
  image: python:3.15
  stage: .post
  needs: []
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_STRATEGY: none
  script:
    - echo "[]" > foreshock-code-quality.json
  artifacts:
    reports:
      codequality: foreshock-code-quality.json
