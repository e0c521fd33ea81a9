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

# The model that target-cpu=native stands for.
processor() {
    rustc --print target-cpus | grep native || true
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
    # Code that was compiled for one processor, as with target-cpu=native, may not run on another.
    key=$key-$NAME-$({ rustc -vV && rustc --print cfg -C target-cpu=native && processor; } | digest)-
    output builds "$builds/testb"$'\n'"${XDG_CACHE_HOME:-$HOME/.cache}/testing-b"
    output builds-prefix "$key"
    output builds-key "$key$(git ls-files --stage ':/*Cargo.toml' ':/*Cargo.lock' | digest)"
}

# Builds the command from the action's own sources, whatever toolchain and flags the project has.
step_install() {
    cd "$GITHUB_ACTION_PATH"
    # The empty variable also overrides the flags in Cargo's configuration.
    export RUSTFLAGS=
    unset CARGO_ENCODED_RUSTFLAGS CARGO_BUILD_TARGET
    rustup run --install stable cargo install --locked --path testing-b/cli \
        --root "$home" --target-dir "$home/target"
}

is_shallow() {
    [ "$(git rev-parse --is-shallow-repository)" = true ]
}

resolve() {
    git rev-parse --verify --quiet --end-of-options "$1^{commit}"
}

# Fetches ever more of the history of HEAD and of the commit $1, until the command after it succeeds.
deepen_until() {
    local more=8
    while is_shallow && ! "${@:2}" >/dev/null; do
        ((more < 1000000)) || refuse "cannot fetch the history back to the base"
        git fetch --quiet --no-tags --deepen=$more origin "$GITHUB_SHA" "$1"
        more=$((more * 4))
    done
}

# Prints the commit that $1 names, such as v1.0, origin/main or HEAD~1. What the clone lacks is fetched.
obtain() {
    resolve "$1" && return
    local name=${1%%[~^]*} tip depth=()
    local steps=${1:${#name}}
    if ! tip=$(resolve "$name"); then
        # A depth would cut off the history of a full clone.
        ! is_shallow || depth=(--depth=1)
        git fetch --quiet --no-tags "${depth[@]}" --end-of-options origin "${name#origin/}" ||
            refuse "cannot fetch the base $1"
        tip=$(resolve FETCH_HEAD)
    fi
    deepen_until "$tip" resolve "$tip$steps"
    resolve "$tip$steps" || refuse "the base $1 names no commit"
}

# Whether the clone has just the commits from $1 to HEAD, whose acceptances count. While one of those
# has no parent, either it is cut off, or $1 is and older commits would count too.
has_commits_since() {
    [ -z "$(git rev-list --max-parents=0 "$1..HEAD")" ]
}

# Splits $1 into the array `words`. Quotes group, and all else stands for itself, a backslash too.
# Fails if a quote is not closed.
split_words() {
    local rest=$1 word piece="^(\"([^\"]*)\"|'([^']*)'|([^[:space:]\"']+))"
    words=()
    while rest=${rest#"${rest%%[![:space:]]*}"} && [ -n "$rest" ]; do
        word=
        while [[ $rest =~ $piece ]]; do
            word+=${BASH_REMATCH[2]}${BASH_REMATCH[3]}${BASH_REMATCH[4]}
            rest=${rest:${#BASH_REMATCH[0]}}
        done
        [[ $rest != [\"\']* ]] || return 1
        words+=("$word")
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
    local base=$BASE words code=0
    split_words "$ARGS" || refuse "args has a quote that is not closed"
    [ -n "$base" ] || base=$(upstream)
    base=$(obtain "$base")
    deepen_until "$base" has_commits_since "$base"
    [ -n "$BASE" ] || base=$(git merge-base "$base" HEAD)
    # shellcheck disable=SC2016 # Git runs this in each submodule, where the base may need an older commit.
    git submodule --quiet foreach --recursive '! $(git rev-parse --is-shallow-repository) || git fetch -q --unshallow'

    cargo-testb diff ${SHARD:+"-shard=$SHARD"} -format=json -html="$FILES/$PART.html" "$base" "${words[@]}" \
        >"$FILES/$PART.json" || code=$?
    output code $code
    # A cache can never be replaced, so one that may lack builds is not saved.
    output is-built "$(jq '.errors == []' "$FILES/$PART.json" || true)"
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

# Calls $1 below the repository's issues, with any more arguments for curl. The answer goes to the
# file `answer`, and its HTTP status to the variable `status`: 000 if there was none.
issues_api() {
    status=$(curl --fail --max-time 60 --silent --show-error --output "$FILES/answer" --write-out '%{http_code}' \
        --header @- --header 'Accept: application/vnd.github+json' \
        "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues/$1" "${@:2}" <<<"Authorization: Bearer $TOKEN")
}

# Puts the summary in the comment that starts with our mark, or in a new one.
write_comment() {
    local mark="<!-- testing-b: $NAME -->" method=POST path=$1/comments page id
    for ((page = 1; ; page++)); do
        issues_api "$1/comments?per_page=100&page=$page" || return
        id=$(jq --arg mark "$mark" \
            'first(.[] | select(.user.type == "Bot" and (.body | startswith($mark)))).id' "$FILES/answer")
        [ -z "$id" ] && [ "$(jq length "$FILES/answer")" = 100 ] || break
    done
    [ -z "$id" ] || method=PATCH path=comments/$id
    {
        printf '%s\n\n' "$mark"
        cat "$FILES/summary.md"
        [ -z "$PAGE_URL" ] || printf '\n[The full report](%s)\n' "$PAGE_URL"
    } | jq --raw-input --slurp '{body: .}' >"$FILES/comment"
    issues_api "$path" --request "$method" --header 'Content-Type: application/json' \
        --data-binary "@$FILES/comment"
}

step_comment() {
    # A fork's token cannot write, and other events have no pull request.
    [ "$(event .pull_request.head.repo.full_name)" = "$GITHUB_REPOSITORY" ] || return 0
    local status pause
    # Each try looks for the comment again, since a request that failed may still have written it.
    for pause in 0 1 5 20; do
        sleep $pause
        write_comment "$(event .pull_request.number)" && return
        [[ $status != 4* || $status = 429 ]] || break
    done
    case $status in
    401 | 403 | 404) echo "::warning::The comment was not written. It needs the permission pull-requests: write." ;;
    000) echo "::warning::The comment was not written, since GitHub did not answer." ;;
    *) echo "::warning::The comment was not written, since GitHub answered with the status $status." ;;
    esac
}

"step_$1"
