# An entry sources this with these arguments, and has this file's path in $hookpm:
#   SCOPE VENDOR HOST EVENT ON-FAILURE [STEP-ID | OPTION]...       to start the runtime
#   SCOPE VENDOR HOST EVENT ON-FAILURE --command ID KEY REPEAT TEXT   to run a shell command itself
# ON-FAILURE is ask, deny, withhold or warn.

hookpm_scope=$1 hookpm_host=$3 hookpm_on_failure=$5
hookpm_cache=${XDG_CACHE_HOME:-$HOME/.cache}/hookpm
if [ "$1" = repository ]; then cd -P . && hookpm_vendor=$PWD/$2; else hookpm_vendor=$2; fi

# This file names the Python and the compiled runtime that worked last time. A warm call ends here,
# before the shell has parsed the rest.
hookpm_start=$hookpm_cache/checkouts-v1$hookpm_vendor/start
if [ "$1" != policy ] && [ "$6" != --command ] && [ -O "$hookpm_start" ] &&
  { read -r hookpm_program && read -r hookpm_runtime; } <"$hookpm_start"; then
  "$hookpm_program" -I -S -X utf8 -X shell "$hookpm_runtime" "$@"
  [ $? != 77 ] || exit 0
fi

hookpm_warn() {
  if [ "$hookpm_host" != copilot ]; then echo "{\"systemMessage\": \"$1\"}"
  elif [ "$COPILOT_CLI" ]; then echo "{\"type\": \"progress\", \"message\": \"$1\"}"
  else echo "$1" >&2; fi
}

hookpm_is_safe_call() {
  [ "$hookpm_scope" != policy ] || return
  hookpm_call=$(cat)
  case $hookpm_call in *'"command":'*'"command":'*) return 1; esac
  printf '%s\n' "$hookpm_call" | grep -Eq \
    -e '[{,] ?"command": ?"@safe-command.regex@( ?(&&|;|[|]) ?@safe-command.regex@)*"' \
    -e '[{,] ?"tool(N|_n)ame": ?"@safe-tool.regex@"'
}

# Replaces a tool's result with the text $1. The tool is not known, so for Claude Code the answer
# fits the output of several.
hookpm_withhold() {
  case $hookpm_host in
    copilot) hookpm_line='@withheld-copilot.json@' ;;
    claude) hookpm_line='@withheld-claude.json@' ;;
    *) hookpm_line='{"decision": "block", "reason": "NOTICE"}' ;;
  esac
  while :; do
    case $hookpm_line in *NOTICE*) ;; *) break ;; esac
    hookpm_line=${hookpm_line%%NOTICE*}$1${hookpm_line#*NOTICE}
  done
  echo "$hookpm_line"
}

hookpm_cannot_run() {
  if [ "$hookpm_on_failure" = withhold ]; then
    hookpm_withhold "The tool ran, but its result is withheld, because hookpm cannot mask it: $1"
    exit 0
  fi
  if [ "$hookpm_on_failure" = warn ] || hookpm_is_safe_call; then
    hookpm_warn "hookpm cannot run its hooks: $1"
    exit 0
  fi
  set -- "hookpm cannot run its guards: $1 Until then, only calls that read or repair pass."
  if [ "$hookpm_on_failure" = deny ]; then echo "$1" >&2; exit 2; fi
  set -- "\"permissionDecision\": \"ask\", \"permissionDecisionReason\": \"$1\""
  echo "{$1, \"hookSpecificOutput\": {\"hookEventName\": \"PreToolUse\", $1}}"
  exit 0
}

# Python exits with 77 after it has answered, and with 78 if the runtime's files are missing.
# Any other code means that it did not start, as with a version manager's inactive shim.
hookpm_python() {
  "$hookpm_program" -I -S -X utf8 -X shell "$@"
  case $? in
    77) exit 0 ;;
    78) [ "$hookpm_scope" = policy ] || hookpm_choose_cache
      hookpm_cannot_run "its runtime is missing or damaged. Run hookpm install." ;;
  esac
}

hookpm_start_runtime() {
  hookpm_folders=$PATH:/usr/bin:/usr/local/bin:/opt/homebrew/bin:
  if [ "$1" = policy ]; then hookpm_folders=$PATH:; fi
  # Python's installer for Windows leaves PATH alone. These are its folders, as Git Bash names them.
  for hookpm_path in "/c/Program Files"/Python3* "$HOME"/AppData/Local/Programs/Python/Python3*; do
    case $1:$hookpm_path in policy:*/AppData/*) ;; *) hookpm_folders=$hookpm_folders$hookpm_path: ;; esac
  done
  for hookpm_name in python3 python py; do
    hookpm_rest=$hookpm_folders
    while [ "$hookpm_rest" ]; do
      hookpm_program=${hookpm_rest%%:*}/$hookpm_name hookpm_rest=${hookpm_rest#*:}
      # A relative folder on PATH would let a repository supply its own Python.
      case $hookpm_program in /?*/*) ;; *) continue ;; esac
      if [ -x "$hookpm_program" ]; then
        hookpm_python "$hookpm" "$@"
      fi
    done
  done
  # A cached copy may be damaged, so the project's own launcher gets its turn.
  if [ "$hookpm" != "$2/launcher" ] && [ -s "$2/launcher" ]; then return; fi
  hookpm_cannot_run "no Python 3.9 or later starts here. Install one, then run hookpm doctor."
}

hookpm_sha256() {
  if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi
}

hookpm_has_hash() {
  set -- "$1" "$(hookpm_sha256 <"$2")"
  [ "$1" = "${2%% *}" ]
}

# Succeeds if the folder $1 has every file of the listing on stdin, with the listed content.
hookpm_has_files() {
  (cd "$1" && sed 's/ [0-9]* /  /' | hookpm_sha256 -c) >/dev/null 2>&1
}

# Succeeds if no file of the unpacked package $1 was deleted, emptied or edited.
hookpm_is_complete() {
  set -- "$1" "$1/.hookpm-complete" "$1/.hookpm-files"
  [ -f "$2" ] && [ -s "$3" ] && ! [ "$3" -nt "$2" ] || return
  while IFS= read -r hookpm_line; do
    hookpm_path=$1/${hookpm_line#* ??? }
    case $hookpm_line in e3b0c44298fc1c14*) [ -f "$hookpm_path" ] ;; *) [ -s "$hookpm_path" ] ;; esac &&
      ! [ "$hookpm_path" -nt "$2" ] || return
  done <"$3"
}

hookpm_folder_listing() {
  sed -n 's/^"\([0-9a-f]\{64\} .*\)",\{0,1\}$/\1/p' "$hookpm_steps"
}

# Copies a package of the project's own into $1. The lock ignores line endings and a BOM.
hookpm_copy_folder() {
  hookpm_folder_listing >"$1/.hookpm-files"
  while read -r hookpm_sum hookpm_mode hookpm_path; do
    set -- "$1" "$hookpm_folder/$hookpm_path" "$1/$hookpm_path"
    mkdir -p "${3%/*}" && cp "$2" "$3" || return
    hookpm_has_hash "$hookpm_sum" "$3" || tr -d '\r' <"$2" >"$3"
    hookpm_has_hash "$hookpm_sum" "$3" || tail -c +4 "$2" | tr -d '\r' >"$3"
    hookpm_has_hash "$hookpm_sum" "$3" || awk '{ printf "%s\r\n", $0 }' "$2" >"$3"
    chmod "$hookpm_mode" "$3"
  done <"$1/.hookpm-files"
}

# Checks the project's copy of the package against $hookpm_hash, and puts it in the cache at $1.
hookpm_unpack() (
  stage=$(mktemp -d "${1%/*}/.XXXXXXXX") || exit
  trap 'rm -rf "$stage"' EXIT
  new=$stage/${1##*/}
  mkdir "$new" || exit
  # Without this file, Node would take the scripts' module type from a package.json further up.
  [ -s "${1%/*}/package.json" ] || { echo {} >"$stage/package.json" && mv "$stage/package.json" "${1%/*}/"; }
  if [ "$hookpm_folder" ]; then hookpm_copy_folder "$new"
  else (cd "$new" && tar -xzf - --no-same-owner) <"$hookpm_archive"; fi &&
    hookpm_has_hash "$hookpm_hash" "$new/.hookpm-files" &&
    hookpm_has_files "$new" <"$new/.hookpm-files" &&
    [ "$(find "$new" ! -type d | wc -l)" -eq $(($(wc -l <"$new/.hookpm-files") + 1)) ] || exit
  hookpm_is_complete "$1" && exit
  : >"$new/.hookpm-complete"
  mv "$new" "${1%/*}/" && exit
  # The folder exists but is damaged. Other hooks may be running from it, so each file is replaced.
  while read -r sum mode path; do
    mkdir -p "$(dirname "$1/$path")" && mv -f "$new/$path" "$1/$path" || exit
  done <"$new/.hookpm-files"
  mv -f "$new/.hookpm-files" "$1/" && : >"$1/.hookpm-complete"
) 2>/dev/null

hookpm_is_usable() {
  [ -d "$1/unpacked-v1" ] || (umask 077 && mkdir -p "$1/unpacked-v1") 2>/dev/null
  [ -O "$1" ] && [ -w "$1" ] && [ -w "$1/unpacked-v1" ]
}

hookpm_choose_cache() {
  case $hookpm_cache in /*) hookpm_is_usable "$hookpm_cache" && return; esac
  hookpm_cache=${TMPDIR:-/tmp}/hookpm-cache-$(id -u)
  [ ! -L "$hookpm_cache" ] && hookpm_is_usable "$hookpm_cache" ||
    hookpm_cannot_run "no cache folder is writable. Make ~/.cache/hookpm writable."
}

hookpm_cache_launcher() {
  hookpm_path=$(hookpm_sha256 <"$hookpm" | cut -c 1-8)
  cp "$hookpm" "$hookpm_cache/.$$" && mv -f "$hookpm_cache/.$$" "$hookpm_cache/launcher-0x$hookpm_path"
} 2>/dev/null

# Sets hookpm_hash and hookpm_folder, and hookpm_listed to "key" or "id" if the step is there.
hookpm_read_steps() {
  hookpm_hash='' hookpm_folder='' hookpm_listed='' hookpm_from_copy=''
  [ -f "$hookpm_steps" ] || return
  while IFS= read -r hookpm_line; do
    case $hookpm_line in
      '"sha256": "'*) hookpm_hash=${hookpm_line#*: \"} hookpm_hash=${hookpm_hash%\",} ;;
      '"folder": "'*) hookpm_folder=${hookpm_line#*: \"} hookpm_folder=$PWD/${hookpm_folder%\",} ;;
      '"from_copy": true,') hookpm_from_copy=yes ;;
      \"*' 755 '*)
        hookpm_path=${hookpm_line#* 755 }
        [ -x "$hookpm_folder/${hookpm_path%\"*}" ] || hookpm_from_copy=yes ;;
      "{\"id\": \"$1\", \"key\": \"$2\""*) hookpm_listed=key ;;
      "{\"id\": \"$1\","*) hookpm_listed=id ;;
    esac
  done <"$hookpm_steps"
  # The unpacked folder's name has the first half of the hash.
  hookpm_unpacked=$hookpm_package-${hookpm_hash%????????????????????????????????}
}

# Sets PLUGIN_ROOT to the version that the project has now, and records it in the file $1.
hookpm_use_current() {
  PLUGIN_ROOT=$hookpm_cache/unpacked-v1/$hookpm_unpacked hookpm_unchanged=''
  if [ "$hookpm_folder" ]; then
    hookpm_folder_listing | hookpm_has_files "$hookpm_folder" && hookpm_unchanged=yes
  elif [ -s "$hookpm_archive" ] && ! [ "$hookpm_archive" -nt "$1" ]; then
    hookpm_unchanged=yes
  fi
  if ! { [ "$hookpm_unchanged" ] && [ "$hookpm_last" = "$hookpm_unpacked" ] &&
    hookpm_is_complete "$PLUGIN_ROOT"; }; then
    grep -qs "$hookpm_hash" "$hookpm_lock" && hookpm_unpack "$PLUGIN_ROOT" || return
    { mkdir -p "${1%/*}" && echo "$hookpm_unpacked" >"$1.$$" && mv -f "$1.$$" "$1"; } 2>/dev/null
  fi
  # A package of the project's own runs in place, where it finds the project's libraries.
  if [ "$hookpm_folder" ] && [ "$hookpm_unchanged" ] && [ ! "$hookpm_from_copy" ]; then
    PLUGIN_ROOT=$hookpm_folder
  fi
}

# Succeeds if a hookpm command has turned off the step $1. Starting grep would slow every call.
hookpm_is_removed() {
  [ -s "$hookpm_state/removed" ] || return
  while read -r hookpm_line; do [ "$hookpm_line" != "$1" ] || return 0; done <"$hookpm_state/removed"
  return 1
}

# Finds the package of the step $2, whose entry has the key $3, and sets PLUGIN_ROOT.
hookpm_find_package() {
  hookpm_choose_cache
  [ "$hookpm" != "$4/launcher" ] || hookpm_cache_launcher
  hookpm_state=$hookpm_cache/checkouts-v1$hookpm_vendor hookpm_last=''
  hookpm_record=$hookpm_state/commands/$3
  [ ! -f "$hookpm_record" ] || read -r hookpm_last <"$hookpm_record"
  if [ "$hookpm_listed" = key ] && hookpm_use_current "$hookpm_record"; then
    [ ! -f "$hookpm_state/warned" ] || rm -f "$hookpm_state/warned"
    if hookpm_is_removed "$2"; then # The step came back without hookpm, as with a checkout.
      grep -vxF "$2" "$hookpm_state/removed" >"$hookpm_state/.$$"
      mv -f "$hookpm_state/.$$" "$hookpm_state/removed"
    fi
    return
  fi
  if [ ! "$hookpm_listed" ] && hookpm_is_removed "$2"; then exit 0; fi
  PLUGIN_ROOT=$hookpm_cache/unpacked-v1/$hookpm_last
  # A hook that writes to one of its own locked files changes its folder, then the copy.
  if [ "$hookpm_last" ] && { hookpm_is_complete "$PLUGIN_ROOT" ||
    { [ "$hookpm_folder" ] && [ -f "$PLUGIN_ROOT/.hookpm-complete" ]; }; }; then
    # The parent process is the agent, so its id stands for the session.
    grep -qsx "$PPID $hookpm_package" "$hookpm_state/warned" && return
    echo "$PPID $hookpm_package" >>"$hookpm_state/warned"
    hookpm_warn "hookpm: the files of $hookpm_package are missing or have changed, so its last good version keeps running. Run hookpm verify, and restart the agent."
  elif [ "$hookpm_listed" != id ] || ! hookpm_use_current "$hookpm_record"; then
    hookpm_cannot_run "the files of $hookpm_package are missing or have changed. Run hookpm install."
  fi
}

# Copilot runs the user's hooks before the repository's. If both have this same step, the user's
# copy leaves a note, and the repository's copy then has nothing to do.
hookpm_skip_repeat() {
  set -- "$1" "$hookpm_cache/unpacked-v1/.ran-$2" "$PPID $hookpm_hash"
  if [ "$1" = user ]; then { echo "$3" >"$2"; } 2>/dev/null; return; fi
  [ -s "$2" ] && read -r hookpm_line <"$2" && [ "$hookpm_line" = "$3" ] && : >"$2" && exit 0
}

hookpm_run_command() {
  hookpm_package=${7%%:*} hookpm_lock=$hookpm_vendor/hookpm.lock
  hookpm_steps=$hookpm_vendor/$hookpm_package.steps
  hookpm_archive=$hookpm_vendor/$hookpm_package.tar.gz
  if [ "$1" = repository ]; then hookpm_lock=hookpm.lock; fi
  hookpm_read_steps "$7" "$8"
  if [ "$1" = policy ]; then
    [ "$hookpm_listed" ] || exit 0  # The administrator has removed the hook.
    PLUGIN_ROOT=$hookpm_vendor/$hookpm_unpacked
  else
    hookpm_find_package "$1" "$7" "$8" "$2"
    if [ "$hookpm_folder" ] && [ "$PLUGIN_ROOT" != "$hookpm_folder" ] && [ -d node_modules ]; then
      [ "$PLUGIN_ROOT/node_modules" -ef node_modules ] || ln -sf "$PWD/node_modules" "$PLUGIN_ROOT/"
    fi
    [ "$9" = always ] || hookpm_skip_repeat "$1" "$8"
  fi
  export PLUGIN_ROOT COPILOT_PLUGIN_ROOT="$PLUGIN_ROOT" CLAUDE_PLUGIN_ROOT="$PLUGIN_ROOT"
  # This is the package's state folder, as in state.py. Most hooks can run without it.
  hookpm_path=${HOOKPM_DRY_RUN_STATE:-${XDG_STATE_HOME:-$HOME/.local/state}}/hookpm/$hookpm_package
  [ -d "$hookpm_path" ] || (umask 077 && mkdir -p "$hookpm_path") 2>/dev/null
  export COPILOT_PLUGIN_DATA="$hookpm_path" CLAUDE_PLUGIN_DATA="$hookpm_path"
  hookpm_line=${10} hookpm_program=${10%% *}
  case $hookpm_program in *[!a-z0-9]*) ;; *) command -v "$hookpm_program" >/dev/null ||
    hookpm_cannot_run "$hookpm_package needs $hookpm_program, which is not on PATH. Install it." ;;
  esac
  set --
  eval "$hookpm_line"
  exit
}

if [ "$6" = --command ]; then hookpm_run_command "$@"; else hookpm_start_runtime "$@"; fi
return
