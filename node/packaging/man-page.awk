# Reads a program's description from `generate`, and then its page, where it fills in @SYNOPSIS@ and @OPTIONS@.

function roff(text) {
    gsub(/\\/, "\\\\e", text)
    gsub(/-/, "\\\\-", text)
    while (sub(/`/, "\\\\fB", text)) sub(/`/, "\\\\fR", text)
    return text
}

NR == FNR && $1 == "usage" {
    synopsis = synopsis roff($3) "\n"
}

NR == FNR && $1 == "option" {
    if ($2 != commands[count]) commands[++count] = $2
    # An option that several commands share is described under the first.
    if (($3, $4, $5) in described) {
        match($3, /--[^,]+/)
        shared[$2] = shared[$2] (shared[$2] == "" ? "" : ", ") "\\fB" roff(substr($3, RSTART, RLENGTH)) "\\fR"
        next
    }
    described[$3, $4, $5] = 1
    names = $3
    gsub(/,/, ", ", names)
    entries[$2] = entries[$2] ".TP\n\\fB" roff(names) "\\fR" ($4 == "" ? "" : " \\fI" roff($4) "\\fR") "\n\\&" roff($5) "\n"
}

NR == FNR { next }

$0 == "@SYNOPSIS@" {
    printf ".nf\n%s.fi\n", synopsis
    next
}

$0 == "@OPTIONS@" {
    for (i = 1; i <= count; i++) {
        command = commands[i]
        if (count > 1) print ".SS " roff(command)
        printf "%s", entries[command]
        if (shared[command] != "") print ".PP\n.nh\n.na\nAs above: " shared[command] ".\n.ad\n.hy"
    }
    next
}

{ print }
