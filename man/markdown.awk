# Turns a page of docs/ into sections of a manual page, or only the section that the variable `only`
# names. It needs roff.awk, and knows headings, paragraphs, code, lists, and tables of two columns.

function inline(text,    link, label) {
    while (match(text, /\[[^]]*\]\([^)]*\)/)) {
        label = link = substr(text, RSTART + 1, RLENGTH - 2)
        sub(/\]\(.*/, "", label)
        sub(/.*\]\(/, "", link)
        sub(/#.*/, "", link)
        text = substr(text, 1, RSTART - 1) label (link == "" ? "" : " (" link ")") \
               substr(text, RSTART + RLENGTH)
    }
    return emphasis(prose(text))
}

function emphasis(text,    word) {
    while (match(text, /\*+[A-Za-z][A-Za-z ]*\*+/)) {
        word = substr(text, RSTART, RLENGTH)
        gsub(/\*/, "", word)
        text = substr(text, 1, RSTART - 1) "\\fI" word "\\fR" substr(text, RSTART + RLENGTH)
    }
    return text
}

# roff warns of a paragraph's start that follows a heading.
function begin_paragraph() {
    if (after == "gap")
        print ".PP"
    after = "text"
}

!in_code && /^#+ / {
    heading = substr($0, index($0, " ") + 1)
    wanted = only == "" || heading == only
    found = found || wanted
    if (wanted)
        print ".SH \"" (/^# / ? "DESCRIPTION" : toupper(heading)) "\""
    after = "heading"
    next
}
/^```/ { in_code = !in_code }
!wanted { next }

/^```/ {
    begin_paragraph()
    print in_code ? ".RS 4\n.EX" : ".EE\n.RE"
    next
}
in_code { put(literal($0)); next }
/^$/ { after = after == "heading" ? after : "gap"; in_table = 0; next }
/^\|[-:| ]*$/ { in_table = 1; next }
/^\|/ {
    if (in_table) {
        split(substr($0, 3, length($0) - 4), cells, / \| /)
        print ".TP"
        put(inline(cells[1]))
        put(inline(cells[2]))
    }
    after = "text"
    next
}
/^- / { print ".IP \\(bu 2"; after = "text"; $0 = substr($0, 3) }
{
    begin_paragraph()
    sub(/^ +/, "")
    put(inline($0))
}

END {
    if (!found) {
        print FILENAME " has no section \"" only "\"" >"/dev/stderr"
        exit 1
    }
}
