name: testing-b
description: Fails a change that makes the repository's Rust benchmarks worse, and says where

inputs:
  args:
    description: More arguments for `cargo testb diff`. Quotes group words. Nothing is expanded or escaped.
    default: ""
  working-directory:
    description: Where the Cargo workspace is.
    default: "."
  base:
    description: A branch, tag or commit to compare with, in place of what the event suggests.
    default: ""
  shard:
    description: K/N. Compares only that shard, and leaves the report to a job with `mode` set to merge.
    default: ""
  mode:
    description: One of compare; merge, which reports on the shards; and install, which only puts the command on PATH.
    default: compare
  name:
    description: Keeps the comments, artifacts and caches of several uses apart.
    default: benchmarks
  comment:
    description: Whether to keep a comment on the pull request.
    default: "true"
  token:
    description: The token for that comment. No other step gets it.
    default: ${{ github.token }}

outputs:
  outcome:
    description: One of pass, fail and incomplete. A shard has none.
    value: ${{ steps.report.outputs.outcome }}

# Inputs reach the script only as variables, so that no text can become a command. Caches are saved
# by steps of their own, since actions/cache saves nothing in a job that fails.
runs:
  using: composite
  steps:
    - id: plan
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        MODE: ${{ inputs.mode }}
        NAME: ${{ inputs.name }}
        SHARD: ${{ inputs.shard }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/steps.sh" plan

    - id: command
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/testing-b/bin
        key: ${{ steps.plan.outputs.command-key }}
    - if: steps.command.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/steps.sh" install
    - if: steps.command.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/testing-b/bin
        key: ${{ steps.plan.outputs.command-key }}

    - id: builds
      if: inputs.mode == 'compare'
      uses: actions/cache/restore@v6
      with:
        path: ${{ steps.plan.outputs.builds }}
        key: ${{ steps.plan.outputs.builds-key }}
        restore-keys: ${{ steps.plan.outputs.builds-prefix }}
    - id: compare
      if: inputs.mode == 'compare'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGS: ${{ inputs.args }}
        BASE: ${{ inputs.base }}
        SHARD: ${{ inputs.shard }}
        FILES: ${{ steps.plan.outputs.files }}
        PART: ${{ steps.plan.outputs.part }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/steps.sh" compare
    - if: steps.compare.outputs.is-built == 'true' && steps.builds.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ steps.plan.outputs.builds }}
        key: ${{ steps.plan.outputs.builds-key }}

    - if: inputs.shard != ''
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.plan.outputs.part }}
        path: ${{ steps.plan.outputs.files }}
        overwrite: true
    # A shard that did not pass fails its job, so that "Re-run failed jobs" measures it again.
    - if: inputs.shard != '' && steps.compare.outputs.code != '0'
      shell: bash
      run: echo "This shard did not pass. The job that merges the shards has the report." && exit 1
    - if: inputs.mode == 'merge'
      uses: actions/download-artifact@v8
      with:
        pattern: ${{ inputs.name }}.shard-*
        path: ${{ steps.plan.outputs.files }}
        merge-multiple: true

    - id: report
      if: inputs.mode != 'install' && inputs.shard == ''
      shell: bash
      env:
        FILES: ${{ steps.plan.outputs.files }}
        NAME: ${{ inputs.name }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/steps.sh" report
    - id: page
      if: steps.report.outputs.page != ''
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}.html
        path: ${{ steps.report.outputs.page }}
        archive: false
        overwrite: true
    - if: steps.report.outputs.outcome != '' && inputs.comment == 'true'
      shell: bash
      env:
        FILES: ${{ steps.plan.outputs.files }}
        NAME: ${{ inputs.name }}
        PAGE_URL: ${{ steps.page.outputs.artifact-url }}
        TOKEN: ${{ inputs.token }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/steps.sh" comment
    - if: steps.report.outputs.outcome != ''
      shell: bash
      env:
        OUTCOME: ${{ steps.report.outputs.outcome }}
      run: test "$OUTCOME" = pass
