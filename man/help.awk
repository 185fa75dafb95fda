# Turns the text of a --help into a manual page, up to its examples. It needs roff.awk, and the
# variables name, summary and version.

# What is typed as it stands is bold, and what stands for something else italic.
function syntax(text,    out, word) {
    while (match(text, /-*[A-Za-z][-A-Za-z0-9_]*/)) {
        word = substr(text, RSTART, RLENGTH)
        out = out literal(substr(text, 1, RSTART - 1)) \
              (word ~ /^[A-Z]/ ? "\\fI" : "\\fB") literal(word) "\\fR"
        text = substr(text, RSTART + RLENGTH)
    }
    return out literal(text)
}

function synopsis(    i) {
    print ".SH SYNOPSIS"
    for (i = 1; i <= NF; i++) {
        sub(/^(usage:)? +/, "", $i)
        print syntax($i)
        print i < NF ? ".br" : ".SH DESCRIPTION"
    }
}

function example(    i) {
    print ".SH EXAMPLES"
    print ".EX"
    for (i = 2; i <= NF; i++)
        put(literal(substr($i, 3)))
    print ".EE"
}

function row(line,    gap) {
    gap = index(line "  ", "  ")
    print ".TP"
    print syntax(substr(line, 1, gap - 1))
    text(substr(line, gap))
}

function text(line) {
    sub(/^ +/, "", line)
    if (line != "")
        put(prose(line))
}

function paragraph(    i) {
    if (!in_options && $0 ~ /(^|\n)  -/) {
        in_options = 1
        print ".SH OPTIONS"
    } else if (NR > 2 && $1 !~ /^ /) {
        print ".PP"
    }
    for (i = 1; i <= NF; i++)
        if ($i ~ /^  [^ ]/)
            row(substr($i, 3))
        else
            text($i)
}

BEGIN {
    RS = ""
    FS = "\n"
    title(name, 1)
    print ".SH NAME"
    print literal(name " - " summary)
}

NR == 1 { synopsis(); next }
$1 == "Example:" { example(); next }
{ paragraph() }
