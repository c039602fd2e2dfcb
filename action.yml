name: classnet
description: Check the networks of Cluster API clusters, and show what a change does to running ones
inputs:
  args:
    description: The arguments for classnet. Quotes group words; nothing else of the shell applies. If empty, classnet is only put on the PATH.
    default: check . -o github
  release:
    description: The tag of the release to download from this action's repository. If empty, classnet is built from the action's source, which takes minutes.
    default: ""
runs:
  using: composite
  steps:
    - shell: bash
      env:
        ARGS: ${{ inputs.args }}
        RELEASE: ${{ inputs.release }}
        REPOSITORY: ${{ github.action_repository }}
      run: '"$GITHUB_ACTION_PATH/.github/action/run"'
