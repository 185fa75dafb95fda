# shellcheck shell=bash
# Completion for heapsake. It reads the commands, the options and their values from --help, and
# leaves file names to bash. It works with or without the package bash-completion.

# _heapsake_offer WORD...: those that begin with the caller's `current`.
_heapsake_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$*" -- "$current")
    compopt +o default 2>/dev/null
}

# _heapsake_help ARGUMENT...: what the caller's `program` prints, up to its example.
_heapsake_help() {
    "$program" help "$@" 2>/dev/null | sed '/^Example:/,$d'
}

# _heapsake_program INDEX: completes the command line that starts at this word.
_heapsake_program() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif (($1 == COMP_CWORD)) && [[ $current != */* ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$current")
    fi
}

_heapsake() {
    local program=${1/#\~\//$HOME/} current=$2 previous=$3 command=${COMP_WORDS[1]} help value i
    COMPREPLY=()
    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
        _heapsake_offer "$(_heapsake_help | sed -n 's/^  \([a-z]*\) .*/\1/p')" --help --version
        return
    fi
    help=$(_heapsake_help "$command")
    for ((i = 2; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            [[ $help != *'-- COMMAND'* ]] || _heapsake_program $((i + 1))
            return
        fi
    done

    # bash makes three words of --option=value.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    value=$(awk -v option="$previous" '/^  -/ {
        sub(/^  /, ""); sub(/  .*/, "")
        if ($NF !~ /^-/ && ($1 == option "," || $(NF - 1) == option)) print $NF }' <<<"$help")

    if [[ $value == [a-z]* ]]; then
        _heapsake_offer "${value//|/ }"
    elif [[ $value == *FILE || $value == TRACE || $value == PACKED ]]; then
        return
    elif [[ -n $value ]]; then
        _heapsake_offer
    elif [[ $current == -* ]]; then
        _heapsake_offer "$(sed -n 's/^  \(-., \)\?\(--[a-z0-9-]*\).*/\2/p' <<<"$help" | sort -u)" --help
    else
        # A usage line may have a verb after the trace, which can be left out.
        value=$(sed -n "s/^\(usage:\)\? *heapsake [a-z]* \[TRACE\] \([a-z]\+\) .*/\2/p" <<<"$help")
        if [[ -n $value ]] && ! grep -qxF -e "$previous" <<<"$value"; then
            compopt -o filenames 2>/dev/null
            mapfile -t COMPREPLY < <(compgen -f -W "$value" -- "$current")
        fi
    fi
}

complete -o default -F _heapsake heapsake
