# What the two converters share: a page's first line, and text made safe for roff.

function title(name, section) {
    printf ".TH %s %s \"\" \"heapsake %s\" \"heapsake manual\"\n", toupper(name), section, version
    # A hyphen in an option or a function's name would pass for part of it. .EE goes back to HY.
    print ".nr HY 0"
    print ".nh"
    print ".ad l"
}

function literal(text,    out, i, c) {
    for (i = 1; i <= length(text); i++) {
        c = substr(text, i, 1)
        out = out (c == "\\" ? "\\e" : c == "-" ? "\\-" : c == "'" ? "\\(aq" : \
                   c == "^" ? "\\(ha" : c == "~" ? "\\(ti" : c)
    }
    return out
}

# `Code` becomes bold.
function prose(text,    parts, count, i, out) {
    count = split(text, parts, "`")
    for (i = 1; i <= count; i++)
        out = out (i % 2 ? literal(parts[i]) : "\\fB" literal(parts[i]) "\\fR")
    return out
}

function put(line) {
    print (line ~ /^\./ ? "\\&" : "") line
}
