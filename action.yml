name: proofloop
description: Verify a change, or have a coding agent repair a failing check, on evidence from a fresh sandbox.
branding: {icon: check-circle, color: green}

inputs:
  command:
    description: verify or repair.
    default: verify
  contract:
    description: A contract to read and trust. By default, the base's proofloop.yaml.
  check:
    description: Commands that must pass, one to a line.
  image:
    description: The Docker image that has the checks' tools. By default, it is detected.
  base:
    description: The branch or commit whose rules apply, and that verify compares with. By default, the event's.
  model:
    description: The model, as PROVIDER/ID.
  budget:
    description: The most to spend, in USD.
  agent:
    description: For repair, the agent.
  goal:
    description: For repair, what the fix is for.
  deliver:
    description: For repair, any of push, pull_request and comment, with commas. By default, only a branch in the checkout.
  ok-if-passing:
    description: For repair, whether to succeed when the checks already pass.
    default: "true"
  token:
    description: The token that delivers.
    default: ${{ github.token }}
  upload-sarif:
    description: Whether to send the findings to code scanning, which needs the permission to write security-events.
    default: "false"
  working-directory:
    description: The folder of the checkout to work in.
    default: .
  version:
    description: >-
      A release's tag, latest, or source. By default, the proofloop on PATH; else the release whose tag
      this action is used at; else source.
  sha256:
    description: The checksum that the release's archive must have. By default, the one that the release lists.
  releases:
    description: Where releases are downloaded from.
    default: https://github.com/proofloop/proofloop/releases

outputs:
  verdict:
    description: Of verify; verified, concerns or blocked.
    value: ${{ steps.run.outputs.verdict }}
  outcome:
    description: How the run ended, such as verified, needs_review or budget_exhausted.
    value: ${{ steps.run.outputs.outcome }}
  run-id:
    description: The run's id.
    value: ${{ steps.run.outputs.run-id }}
  receipt:
    description: The path of the signed receipt.
    value: ${{ steps.run.outputs.receipt }}
  branch:
    description: Of repair, the branch that has the fix.
    value: ${{ steps.run.outputs.branch }}
  pull-request:
    description: Of repair, the URL of the pull request.
    value: ${{ steps.run.outputs.pull-request }}
  sarif:
    description: The path of the findings, as SARIF.
    value: ${{ steps.run.outputs.sarif }}
  result:
    description: The path of the whole result, as JSON.
    value: ${{ steps.run.outputs.result }}

# Inputs travel in variables. An expression in a run line would be pasted into the script, and run as code.
runs:
  using: composite
  steps:
    - name: Get proofloop
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/action/install.sh"
      env:
        ACTION_REF: ${{ github.action_ref }}
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_SHA256: ${{ inputs.sha256 }}
        INPUT_RELEASES: ${{ inputs.releases }}
    - name: Run proofloop
      id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: exec "$GITHUB_ACTION_PATH/action/run.sh"
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_CONTRACT: ${{ inputs.contract }}
        INPUT_CHECK: ${{ inputs.check }}
        INPUT_IMAGE: ${{ inputs.image }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_AGENT: ${{ inputs.agent }}
        INPUT_GOAL: ${{ inputs.goal }}
        INPUT_DELIVER: ${{ inputs.deliver }}
        INPUT_OK_IF_PASSING: ${{ inputs.ok-if-passing }}
        GITHUB_TOKEN: ${{ inputs.deliver != '' && inputs.token || '' }}
    - name: Upload the findings
      if: ${{ !cancelled() && inputs.upload-sarif == 'true' && steps.run.outputs.sarif != '' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.run.outputs.sarif }}
        category: proofloop-${{ inputs.command }}
