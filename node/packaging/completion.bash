# shellcheck shell=bash
# Completion for raa, raa-monitor and raa-lab. Options come from --help, so they are never out of date.

_raa_offer() {
    mapfile -t COMPREPLY < <(compgen "$@" -- "${COMP_WORDS[COMP_CWORD]}")
}

_raa() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} asked=("${COMP_WORDS[0]}")
    COMPREPLY=()
    # What follows -- is the job's own command line.
    if [[ " ${COMP_WORDS[*]:1:COMP_CWORD-1} " == *" -- "* ]]; then
        if [[ $previous == -- ]]; then _raa_offer -c; fi
        return
    fi

    case $previous in
    -a | --algorithm) _raa_offer -W "ricart-agrawala lamport maekawa central none" ;;
    --per) _raa_offer -W "minute hour day week month" ;;
    --role) _raa_offer -W "lock watch admin" ;;
    --patience) _raa_offer -W "0 100ms never" ;;
    --log-format) _raa_offer -W "text json" ;;
    --socket-group) _raa_offer -g ;;
    --without) _raa_offer -W "tie-break clock-update fifo inquire" ;;
    eventcount) _raa_offer -W "advance read await" ;;
    member) _raa_offer -W "list add remove replace" ;;
    checkpoint) _raa_offer -W "take verify" ;;
    esac
    if ((${#COMPREPLY[@]})); then return; fi

    if [[ $current == -* ]]; then
        local word
        for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
            [[ $word =~ ^(serve|lock|once|break|status|history|drain|member|eventcount|checkpoint|keygen|advance|read|await|take|verify|play|check|grade)$ ]] || break
            asked+=("$word")
            [[ $word == eventcount || $word == checkpoint ]] || break
        done
        _raa_offer -W "$("${asked[@]}" --help 2>/dev/null | grep -E '^ +-' | grep -oE -- '--[a-z][a-z-]*' | sort -u)"
    elif ((COMP_CWORD == 1)) && [[ ${COMP_WORDS[0]} == *raa-lab ]]; then
        _raa_offer -W "play check grade"
    elif ((COMP_CWORD == 1)) && [[ ${COMP_WORDS[0]} != *raa-monitor ]]; then
        _raa_offer -W "serve lock once break status history drain member eventcount checkpoint keygen"
    fi
}

complete -o default -F _raa raa raa-monitor raa-lab
