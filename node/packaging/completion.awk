# Reads a program's description from `generate`, and prints its entries of the table in completion.bash.

function offer(key, word) {
    if (!(key in words)) keys[++count] = key
    if (index(words[key] " ", " " word " ") == 0) words[key] = words[key] " " word
}

# In "raa member add HOST:PORT", member may follow "raa", and add may follow "raa member".
$1 == "usage" {
    length_of_usage = split($3, usage, " ")
    key = usage[1]
    for (i = 2; i <= length_of_usage && usage[i] ~ /^[a-z]+$/; i++) {
        offer(key, usage[i])
        key = key " " usage[i]
    }
}

$1 == "option" {
    choices = split($4, choice, "|")
    for (i = split($3, names, ","); i > 0; i--) {
        if (names[i] ~ /^--/) offer($2 " -", names[i])
        for (j = 1; j <= choices; j++) {
            if (choice[j] ~ /^[a-z]/ || choice[j] == "GROUP") offer($2 " " names[i], choice[j])
        }
    }
}

END {
    for (i = 1; i <= count; i++) printf "_raa_words['%s']='%s'\n", keys[i], substr(words[keys[i]], 2)
    printf "complete -o default -F _raa %s\n", usage[1]
}
