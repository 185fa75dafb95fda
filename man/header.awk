# Turns the declarations of heapsake.h into the start of its manual page, and writes a page that
# leads there for each function. It needs roff.awk, and the variables version and folder.

# A definition's head may take several lines, and ends where its body opens.
/^static / { head = "" }
/^\{/ && match(head, /void heapsake_[a-z_]+\(.*/) {
    declarations[++count] = substr(head, RSTART)
    head = ""
}
{ sub(/^ +/, " "); head = head $0 }

END {
    title("heapsake", 3)
    print ".SH NAME"
    for (i = 1; i <= count; i++) {
        name = substr(declarations[i], 6, index(declarations[i], "(") - 6)
        print name (i < count ? "," : " \\- tell the heap tracer what a program is doing")
        print ".so man3/heapsake.3" >(folder "/" name ".3")
    }
    print ".SH SYNOPSIS"
    print ".nf"
    print ".B #include <heapsake.h>"
    print ".PP"
    for (i = 1; i <= count; i++)
        print declarations[i] ";"
    print ".fi"
}
