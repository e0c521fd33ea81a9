#!/usr/bin/env bash
# The steps of action.yml. The one argument names a step, and its inputs are variables.
# shellcheck disable=SC2153 # Those variables are set in action.yml.
set -euo pipefail
shopt -s nullglob

home=$RUNNER_TEMP/testing-b

refuse() {
    echo "::error::$1" >&2
    exit 2
}

output() {
    printf '%s<<END\n%s\nEND\n' "$1" "$2" >>"$GITHUB_OUTPUT"
}

# A value from the event that started the workflow, or nothing.
event() {
    jq -r "$1 // empty" "$GITHUB_EVENT_PATH"
}

digest() {
    git hash-object --stdin | cut -c-16
}

# Checks the inputs, and names the caches and the files.
step_plan() {
    [[ $MODE =~ ^(compare|merge|install)$ ]] || refuse "mode is compare, merge or install"
    [[ $NAME =~ ^[A-Za-z0-9_-]+$ ]] || refuse "name takes only letters, digits, - and _"
    [[ -z $SHARD || ($MODE = compare && $SHARD =~ ^[0-9]+/[0-9]+$) ]] ||
        refuse "shard is K/N, and goes with mode compare"

    local sources key builds
    sources=$(cd "$GITHUB_ACTION_PATH" && find Cargo.* testing-b -type f -print0 | sort -z | xargs -0 cat | digest)
    key=testing-b-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-}-$sources
    rm -rf "${home:?}/files/$NAME"
    mkdir -p "$home/files/$NAME"
    echo "$home/bin" >>"$GITHUB_PATH"
    output command-key "$key"
    output files "$home/files/$NAME"
    output part "$NAME${SHARD:+.shard-${SHARD%/*}}"
    [ "$MODE" = compare ] || return 0

    # A broken manifest is for the comparison to report.
    builds=$(cargo metadata --no-deps --format-version=1 | jq -r .target_directory) || builds=$PWD/target
    key=$key-$NAME-$(rustc -vV | digest)-
    output builds "$builds/testb"$'\n'"${XDG_CACHE_HOME:-$HOME/.cache}/testing-b"
    output builds-prefix "$key"
    output builds-key "$key$(git ls-files --stage ':/*Cargo.toml' ':/*Cargo.lock' | digest)"
}

# Builds the command from the action's own sources, whatever toolchain and flags the project has.
step_install() {
    cd "$GITHUB_ACTION_PATH"
    unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS CARGO_BUILD_TARGET
    rustup run --install stable cargo install --locked --path testing-b/cli \
        --root "$home" --target-dir "$home/target"
}

# Prints the commit that $1 names. It is fetched if the clone lacks it.
obtain() {
    git rev-parse --verify --quiet --end-of-options "$1^{commit}" && return
    git fetch --quiet --no-tags --depth=1 --end-of-options origin "$1" && git rev-parse 'FETCH_HEAD^{commit}'
}

# Fetches history until the clone has just the commits from $1 to HEAD, whose trailers count. While
# one of those has no parent, either it is cut off, or $1 is and older commits would count too.
deepen() {
    local more=8
    while [ "$(git rev-parse --is-shallow-repository)" = true ] &&
        [ -n "$(git rev-list --max-parents=0 "$1..HEAD")" ]; do
        ((more < 1000000)) || refuse "cannot fetch the history back to the base"
        git fetch --quiet --no-tags --deepen=$more origin "$GITHUB_SHA" "$1"
        more=$((more * 4))
    done
}

# Prints what the event suggests as the base, or a descendant of it.
upstream() {
    case $GITHUB_EVENT_NAME in
    pull_request)
        if [ "$(git rev-parse HEAD)" = "$GITHUB_SHA" ]; then
            # The merge's first parent, which a shallow clone hides from rev-parse.
            git cat-file commit HEAD | awk '$1 == "parent" && !seen++ { print $2 }'
        else
            event .pull_request.base.sha
        fi
        ;;
    merge_group) event .merge_group.base_sha ;;
    push) event '(if .created then .repository.default_branch else .before end)' ;;
    *) refuse "this event suggests no base, so give the input base" ;;
    esac
}

step_compare() {
    local base=$BASE
    [ -n "$base" ] || base=$(upstream)
    base=$(obtain "$base")
    deepen "$base"
    [ -n "$BASE" ] || base=$(git merge-base "$base" HEAD)
    # shellcheck disable=SC2016 # Git runs this in each submodule, where the base may need an older commit.
    git submodule --quiet foreach --recursive '! $(git rev-parse --is-shallow-repository) || git fetch -q --unshallow'

    # xargs splits ARGS without running any of it. The verdict is in the JSON.
    printf '%s\n' "$base" "$ARGS" |
        xargs cargo-testb diff ${SHARD:+"-shard=$SHARD"} -format=json -html="$FILES/$PART.html" \
            >"$FILES/$PART.json" || true
}

# Writes the log, the annotations, the summary and the page.
step_report() {
    local results=("$FILES"/*.json) page=$FILES/$NAME.html code=2
    if ((${#results[@]})); then
        cargo-testb report "${results[@]}" -format=markdown >"$FILES/summary.md" && code=0 || code=$?
    fi
    if [ -s "$FILES/summary.md" ]; then
        cargo-testb report "${results[@]}" -format=text || true
        cargo-testb report "${results[@]}" -format=github || true
        [ -s "$page" ] || cargo-testb report "${results[@]}" -format=html >"$page" || true
    else
        code=2
        echo "**INCOMPLETE**: a comparison gave no result. The log says why." >"$FILES/summary.md"
    fi
    cat "$FILES/summary.md" >>"$GITHUB_STEP_SUMMARY"
    [ ! -s "$page" ] || output page "$page"
    case $code in
    0) output outcome pass ;;
    1) output outcome fail ;;
    *) output outcome incomplete ;;
    esac
}

# Calls $1 below the repository's issues, with any more arguments for curl.
issues_api() {
    curl --fail --max-time 60 --silent --show-error --header @- --header 'Accept: application/vnd.github+json' \
        "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues/$1" "${@:2}" <<<"Authorization: Bearer $TOKEN"
}

# Puts the summary in the comment that starts with our mark, or in a new one.
write_comment() {
    local mark="<!-- testing-b: $NAME -->" method=POST path=$1/comments page comments id
    for ((page = 1; ; page++)); do
        comments=$(issues_api "$1/comments?per_page=100&page=$page") || return
        id=$(jq --arg mark "$mark" \
            'first(.[] | select(.user.type == "Bot" and (.body | startswith($mark)))).id' <<<"$comments")
        [ -z "$id" ] && [ "$(jq length <<<"$comments")" = 100 ] || break
    done
    [ -z "$id" ] || method=PATCH path=comments/$id
    {
        printf '%s\n\n' "$mark"
        cat "$FILES/summary.md"
        [ -z "$PAGE_URL" ] || printf '\n[The full report](%s)\n' "$PAGE_URL"
    } | jq --raw-input --slurp '{body: .}' >"$FILES/comment"
    issues_api "$path" --request "$method" --header 'Content-Type: application/json' \
        --data-binary "@$FILES/comment" --output /dev/null
}

step_comment() {
    # A fork's token cannot write, and other events have no pull request.
    [ "$(event .pull_request.head.repo.full_name)" = "$GITHUB_REPOSITORY" ] || return 0
    write_comment "$(event .pull_request.number)" ||
        echo "::warning::The comment was not written. It needs the permission pull-requests: write."
}

"step_$1"
