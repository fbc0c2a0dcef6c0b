# shellcheck shell=bash
# The programs list what may come next. With nothing to offer, file names complete.
_pathseal() {
  mapfile -t COMPREPLY < <("$1" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _pathseal pathseal pathseald pathseal-gateway
