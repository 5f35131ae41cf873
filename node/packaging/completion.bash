# shellcheck shell=bash
# Completion for raa, raa-monitor or raa-lab. The build adds the program's entries of this table at the end:
#     'raa member'        the words that may follow the command
#     'raa lock -'        its long options
#     'raa once --per'    the values of one option
declare -gA _raa_words

_raa_offer() {
    mapfile -t COMPREPLY < <(compgen "$@" -- "${COMP_WORDS[COMP_CWORD]}")
}

_raa() {
    local command=${COMP_WORDS[0]##*/} previous=${COMP_WORDS[COMP_CWORD - 1]##*/}
    COMPREPLY=()
    # What follows -- is the job's own command line.
    if [[ " ${COMP_WORDS[*]:1:COMP_CWORD-1} " == *" -- "* ]]; then
        if [[ $previous == -- ]]; then _raa_offer -c; fi
        return
    fi
    if ((COMP_CWORD > 1)) && [[ ${_raa_words["$command ${COMP_WORDS[1]} -"]-} ]]; then
        command+=" ${COMP_WORDS[1]}"
    fi

    if [[ ${COMP_WORDS[COMP_CWORD]} == -* ]]; then
        _raa_offer -W "${_raa_words["$command -"]-}"
    elif [[ $previous == "${command##* }" ]]; then
        _raa_offer -W "${_raa_words["$command"]-}"
    elif [[ ${_raa_words["$command $previous"]-} == GROUP ]]; then
        _raa_offer -g
    else
        _raa_offer -W "${_raa_words["$command $previous"]-}"
    fi
}

